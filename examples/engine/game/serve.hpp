// The part that you write for your own game: levelcast's protocol (docs/own-game.md).
#pragma once

#include <iostream>
#include <unordered_map>

#include "json.hpp"
#include "rules.hpp"

constexpr int FEATURE_SIZE = 12;

inline std::string hello() {
  return R"(,"protocol":1,"rules_version":1,"level_suffixes":[".blast"])"
         R"(,"layers":[{"name":"colour","size":7,"interchangeable":true},)"
         R"({"name":"red","size":2},{"name":"crate","size":2}])"
         R"(,"counters":[{"name":"moves_left"},{"name":"reds","is_goal":true},)"
         R"({"name":"crates","is_goal":true}])"
         R"(,"capabilities":["check","copy","extra_moves","goals_left","move_cells","move_limit"])"
         R"(,"move_features":[{"name":"tiles","size":12,"appeal":0.2},)"
         R"({"name":"reds","size":12,"appeal":0.5},{"name":"crates","size":12,"appeal":1}])"
         R"(,"level_features":["colours","reds","crates"])";
}

inline std::string describe(const Level& level) {
  std::vector<std::string> errors;
  if (level.reds > level.moves * level.rows * level.columns)
    errors.push_back(in_quotes("more reds are wanted than the moves can clear"));
  std::string content = json(std::vector{level.colours, level.reds, level.columns}) + level.board;
  return field("move_limit", level.moves) + field("rows", level.rows) +
         field("columns", level.columns) + field("content", in_quotes(content)) +
         field("errors", errors) +
         field("features", std::vector{level.colours, level.reds, level.crates()});
}

inline std::string status(const Attempt& attempt) {
  if (attempt.won()) return "won";
  if (attempt.taps.empty()) return "no_legal_move";
  return attempt.moves_left ? "playing" : "out_of_moves";
}

inline std::string state(const Attempt& attempt) {
  const Level& level = attempt.level;
  std::vector<int> board = attempt.board, legal, cells, features;
  for (int kind : {RED, CRATE})
    for (int tile : attempt.board) board.push_back(tile == kind);
  for (const Tap& tap : attempt.taps) {
    if (!attempt.playing()) break;
    int row = tap.cell() / level.columns, column = tap.cell() % level.columns;
    legal.push_back(tap.cell());
    cells.insert(cells.end(), {row, column, row, column});  // a tap ends where it starts
    for (int count : {int(tap.tiles.size()), tap.reds(), int(tap.crates.size())})
      features.push_back(std::min(count, FEATURE_SIZE - 1));
  }
  double left = double(attempt.reds_left + attempt.crates_left) / (level.reds + level.crates());
  std::vector counters{attempt.moves_left, attempt.reds_left, attempt.crates_left};
  return R"({"status":)" + in_quotes(status(attempt)) + field("legal", legal) +
         field("board", board) + field("counters", counters) + field("score", attempt.score) +
         field("shuffles", attempt.shuffles) + field("goals_left", left) + field("cells", cells) +
         field("features", features) + '}';
}

class Server {
 public:
  // The answer's fields, other than its id.
  std::string answer(const Request& request) {
    const std::string& op = request.text("op");
    if (op == "hello") return hello();
    if (op == "level") return describe(parse_level(request.text("level")));

    Level level;
    if (op == "reset") {
      level = parse_level(request.text("level"));
      level.moves = std::stoi(request.text("move_limit"));
    }
    const auto& names = request.list("attempts");
    std::vector<std::string> states;
    for (size_t i = 0; i < names.size(); ++i) {
      auto given = [&](const char* key) { return request.list(key).at(i); };
      if (op == "reset") {
        attempts.emplace(names[i], Attempt(level, std::stoull(given("seeds"))));
      } else if (op == "step") {
        attempts.at(names[i]).play(std::stoi(given("moves")));
      } else if (op == "add_moves") {
        attempts.at(names[i]).moves_left += std::stoi(given("counts"));
      } else if (op == "copy") {
        Attempt copy = attempts.at(given("sources"));
        copy.luck = {std::stoull(given("seeds"))};
        attempts.emplace(names[i], std::move(copy));
      } else if (op == "free") {
        attempts.erase(names[i]);
      } else {
        throw std::runtime_error("unknown op");
      }
      if (op != "copy" && op != "free") states.push_back(state(attempts.at(names[i])));
    }
    return states.empty() ? "" : field("states", states);
  }

 private:
  std::unordered_map<std::string, Attempt> attempts;
};

inline void serve() {
  std::ios::sync_with_stdio(false);
  Server server;
  for (std::string line; std::getline(std::cin, line);) {
    Request request(line);
    std::string fields;
    try {
      fields = server.answer(request);
    } catch (const std::exception& error) {
      fields = field("error", in_quotes(error.what()));
    }
    std::cout << R"({"id":)" << request.text("id") << fields << '}' << std::endl;  // endl flushes
  }
}
