// As much JSON as the protocol needs, so that the example builds with no dependency.
// A real engine should use its own JSON library.
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

// A request is a flat object. Each value becomes a list of strings, even if it is a single number.
class Request {
 public:
  explicit Request(const std::string& line) {
    std::string key, token;
    for (size_t at = 0; at < line.size();) {
      if (SEPARATORS.find(line[at]) != line.npos) {
        ++at;
        continue;
      }
      token = line[at] == '"' ? read_string(line, at) : read_word(line, at);
      if (at < line.size() && line[at] == ':') values[key = token];
      else values[key].push_back(token);
    }
  }

  const std::vector<std::string>& list(const std::string& key) const {
    if (!values.count(key)) throw std::runtime_error("the request has no " + key);
    return values.at(key);
  }
  const std::string& text(const std::string& key) const { return list(key).at(0); }

 private:
  inline static const std::string SEPARATORS = "{}[],: \r";
  std::map<std::string, std::vector<std::string>> values;

  static std::string read_word(const std::string& line, size_t& at) {
    size_t start = at;
    at = line.find_first_of(SEPARATORS, at);
    return line.substr(start, at - start);
  }

  static std::string read_string(const std::string& line, size_t& at) {
    std::string text;
    while (line.at(++at) != '"') text += line[at] == '\\' ? read_escape(line, at) : line[at];
    ++at;
    return text;
  }

  static char read_escape(const std::string& line, size_t& at) {
    switch (line.at(++at)) {
      case 'n': return '\n';
      case 'b': case 'f': case 'r': case 't': return ' ';
      case 'u': at += 4; return '?';  // only a level's comments go beyond ASCII
      default: return line[at];
    }
  }
};

// The text must need no escapes.
inline std::string in_quotes(const std::string& text) { return '"' + text + '"'; }

inline std::string json(const std::string& encoded) { return encoded; }
inline std::string json(int number) { return std::to_string(number); }
inline std::string json(double number) { return std::to_string(number); }

template <class Item>
std::string json(const std::vector<Item>& items) {
  std::string text = "[";
  for (const Item& item : items) {
    if (text.size() > 1) text += ',';
    text += json(item);
  }
  return text + ']';
}

template <class Value>
std::string field(const std::string& key, const Value& value) {
  return ',' + in_quotes(key) + ':' + json(value);
}
