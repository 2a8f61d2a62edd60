// Blast: tap a group of two or more touching tiles of one colour. They vanish, crates beside them
// break, the tiles above fall and random ones drop in. Collect the red tiles and break every crate.
#pragma once

#include <algorithm>
#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

constexpr int CRATE = 0, RED = 1, GONE = -1;  // other tiles are the colours from 2 up
constexpr int MOST_COLOURS = 6, LONGEST_SIDE = 16;

// SplitMix64. The standard library's distributions differ between compilers, and this does not.
struct Random {
  uint64_t state;

  uint64_t next() {
    uint64_t mixed = state += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31);
  }
  int below(int bound) { return int(next() % bound); }
  double uniform() { return (double(next() >> 12) + 0.5) / 0x1p52; }
};

struct Level {
  int moves = 0, colours = 0, reds = 0, rows = 0, columns = 0;
  std::string board;  // row by row: X is a crate, and a dot is a random tile

  int crates() const { return int(std::count(board.begin(), board.end(), 'X')); }
};

inline int read_number(std::istream& words, const std::string& key, int least, int most) {
  int number;
  if (words >> number && least <= number && number <= most) return number;
  throw std::runtime_error(key + " must be from " + std::to_string(least) + " to " +
                           std::to_string(most));
}

inline void add_row(Level& level, const std::string& row) {
  if (row.find_first_not_of(".X") != row.npos)
    throw std::runtime_error("expected moves, colours, reds, or a row of . and X");
  if (level.rows && int(row.size()) != level.columns)
    throw std::runtime_error("this row is not as long as the first");
  level.columns = int(row.size());
  level.board += row;
  if (std::max(++level.rows, level.columns) > LONGEST_SIDE)
    throw std::runtime_error("the board is too large");
}

inline Level parse_level(const std::string& text) {
  Level level;
  std::istringstream lines(text);
  std::string line, word;
  for (int number = 1; std::getline(lines, line); ++number) {
    std::istringstream words(line.substr(0, line.find('#')));
    try {
      while (words >> word) {
        if (word == "moves") level.moves = read_number(words, word, 1, 999);
        else if (word == "colours") level.colours = read_number(words, word, 2, MOST_COLOURS);
        else if (word == "reds") level.reds = read_number(words, word, 1, 9999);
        else add_row(level, word);
      }
    } catch (const std::runtime_error& error) {
      throw std::runtime_error("line " + std::to_string(number) + ": " + error.what());
    }
  }
  if (!level.moves || !level.colours || !level.reds || !level.rows)
    throw std::runtime_error("a level needs moves, colours, reds and a board");
  return level;
}

struct Tap {
  std::vector<int> tiles, crates;  // the cells that it clears
  bool red;

  int cell() const { return tiles[0]; }  // the group's first cell, which is the move's number
  int reds() const { return red ? int(tiles.size()) : 0; }
};

// All of an attempt's luck is in `luck`, so a seed and a list of moves make it again.
struct Attempt {
  Level level;
  Random luck;
  int moves_left, reds_left, crates_left, score = 0, shuffles = 0;
  std::vector<int> board;
  std::vector<Tap> taps;

  Attempt(const Level& level, uint64_t seed)
      : level(level), luck{seed}, moves_left(level.moves), reds_left(level.reds),
        crates_left(level.crates()) {
    for (char cell : level.board) board.push_back(cell == 'X' ? CRATE : GONE);
    settle();
  }

  bool won() const { return !reds_left && !crates_left; }
  bool playing() const { return !won() && moves_left > 0 && !taps.empty(); }

  void play(int cell) {
    auto tap = std::find_if(taps.begin(), taps.end(), [&](auto& t) { return t.cell() == cell; });
    if (!playing() || tap == taps.end()) throw std::runtime_error("illegal move");
    for (int tile : tap->tiles) board[tile] = GONE;
    for (int crate : tap->crates) board[crate] = GONE;
    reds_left = std::max(0, reds_left - tap->reds());
    crates_left -= int(tap->crates.size());
    score += int(tap->tiles.size() * tap->tiles.size());
    --moves_left;
    settle();
  }

 private:
  void settle() {
    for (int column = 0; column < level.columns; ++column) fall(column);
    find_taps();
    for (int tries = 0; taps.empty() && tries < 20; ++tries, ++shuffles) {
      for (int& tile : board) tile = tile == CRATE ? CRATE : new_tile();
      find_taps();
    }
  }

  int new_tile() { return RED + luck.below(level.colours); }

  // Tiles fall past the crates, which stay where they are.
  void fall(int column) {
    std::vector<int> cells, tiles;
    for (int row = level.rows - 1; row >= 0; --row) {
      int cell = row * level.columns + column;
      if (board[cell] != CRATE) cells.push_back(cell);
      if (board[cell] >= RED) tiles.push_back(board[cell]);
    }
    for (size_t i = 0; i < cells.size(); ++i)
      board[cells[i]] = i < tiles.size() ? tiles[i] : new_tile();
  }

  void find_taps() {
    taps.clear();
    std::vector<bool> seen(board.size());
    for (int first = 0; first < int(board.size()); ++first) {
      if (seen[first] || board[first] == CRATE) continue;
      if (Tap tap = group_at(first, seen); tap.tiles.size() > 1) taps.push_back(std::move(tap));
    }
  }

  Tap group_at(int first, std::vector<bool>& seen) const {
    Tap tap{{first}, {}, board[first] == RED};
    seen[first] = true;
    for (size_t i = 0; i < tap.tiles.size(); ++i) {
      int cell = tap.tiles[i], width = level.columns, column = cell % width;
      int left = column > 0 ? cell - 1 : -1, right = column < width - 1 ? cell + 1 : -1;
      for (int next : {cell - width, left, right, cell + width}) {
        if (next < 0 || next >= int(board.size()) || seen[next]) continue;
        if (board[next] == board[first]) {
          seen[next] = true;
          tap.tiles.push_back(next);
        } else if (board[next] == CRATE) {
          if (!std::count(tap.crates.begin(), tap.crates.end(), next)) tap.crates.push_back(next);
        }
      }
    }
    return tap;
  }
};
