// Synthetic players, who stand in for the telemetry that a live game would send.
// They follow a script, from careless to careful, and say nothing about how people play.
#pragma once

#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>

#include "rules.hpp"

namespace fs = std::filesystem;

constexpr int MOST_TRIES = 30;  // at one level, before a player moves on

inline const Tap& choose(const Attempt& attempt, double skill, Random& whim) {
  const Tap* best = &attempt.taps[0];
  double highest = -HUGE_VAL;
  for (const Tap& tap : attempt.taps) {
    double worth = std::min(tap.reds(), attempt.reds_left) + 2.0 * tap.crates.size() +
                   0.3 * tap.tiles.size();
    double appeal = skill * worth - std::log(-std::log(whim.uniform()));  // samples a softmax
    if (appeal > highest) best = &tap, highest = appeal;
  }
  return *best;
}

inline std::map<std::string, Level> read_levels(const fs::path& folder) {
  std::map<std::string, Level> levels;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (path.extension() != ".blast") continue;
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    try {
      levels[path.stem().string()] = parse_level(text.str());
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(path.string() + ", " + error.what());
    }
  }
  return levels;
}

inline std::ofstream new_table(const fs::path& path, const char* header) {
  std::ofstream table(path);
  if (!(table << header << '\n')) throw std::runtime_error("cannot write " + path.string());
  table.exceptions(std::ios::badbit | std::ios::failbit);
  return table;
}

// Every player plays folder/levels in order. No board is logged: the seed and the moves give it.
inline void write_logs(const fs::path& folder, int players) {
  const auto levels = read_levels(folder / "levels");
  if (fs::exists(folder / "attempts.csv") || fs::exists(folder / "moves.csv"))
    throw std::runtime_error(folder.string() + " already holds logs: move them away first");
  auto attempts = new_table(folder / "attempts.csv", "attempt,level,player,seed,won,moves_used");
  auto moves =
      new_table(folder / "moves.csv", "attempt,step,from_row,from_column,to_row,to_column");
  Random random{0};
  long number = 0;
  for (int player = 0; player < players; ++player) {
    double skill = 0.4 + 1.6 * (player + 0.5) / players;
    for (const auto& [name, level] : levels) {
      for (int tries = 0; tries < MOST_TRIES; ++tries) {
        uint64_t seed = random.next();
        Attempt attempt(level, seed);
        int step = 0;
        for (++number; attempt.playing(); ++step) {
          int cell = choose(attempt, skill, random).cell();
          int row = cell / level.columns, column = cell % level.columns;
          moves << number << ',' << step << ',' << row << ',' << column << ',' << row << ','
                << column << '\n';
          attempt.play(cell);
        }
        attempts << number << ',' << name << ",synthetic-" << player << ',' << seed << ','
                 << attempt.won() << ',' << step << '\n';
        if (attempt.won()) break;
      }
    }
  }
  attempts.close();
  moves.close();
}
