#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "history/status.h"
#include "support/base/error.h"
#include "support/base/text.h"

struct sqlite3;
struct sqlite3_stmt;

// The part of SQLite that the index needs. All methods throw `DatabaseError`.
namespace heddle::history {

class DatabaseError : public Error {
 public:
  DatabaseError(const std::string& message, bool is_busy) : Error(message), is_busy(is_busy) {}
  /// Another process has locked the database, which is not damaged.
  bool is_busy;
};

class Statement {
 public:
  Statement(sqlite3* database, std::string_view sql);

  /// Resets the statement, and binds `values` to its parameters.
  template <typename... Values>
  Statement& with(const Values&... values) {
    reset();
    (bind(values), ...);
    return *this;
  }
  /// Moves to the next row. Returns false if there is none.
  bool step();
  /// Reads the row's columns, from the first on.
  template <typename... Values>
  void read(Values&... values) const {
    int column = 0;
    (get(column++, values), ...);
  }
  /// Returns the row's first column.
  template <typename Value>
  [[nodiscard]] Value first() const {
    Value value{};
    get(0, value);
    return value;
  }

 private:
  static constexpr std::string_view kListSeparator{"\0", 1};

  void reset();
  void bind(double number);
  void bind(const std::string& text);
  void bind(const Strings& list) { bind(join(list, kListSeparator)); }
  void bind(Status status) { bind(std::string(name_of(status))); }
  [[nodiscard]] double number_at(int column) const;
  [[nodiscard]] std::string text_at(int column) const;
  template <typename Number>
  void get(int column, Number& into) const {
    into = static_cast<Number>(number_at(column));
  }
  void get(int column, std::string& into) const { into = text_at(column); }
  void get(int column, Strings& into) const { into = words(text_at(column), kListSeparator); }
  void get(int column, Status& into) const { into = status_named(text_at(column)); }

  sqlite3* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  int bound_ = 0;
};

class Database {
 public:
  /// `path` is a file, which is created if need be, or ":memory:".
  explicit Database(const std::string& path);

  void execute(const std::string& sql) const;
  [[nodiscard]] Statement prepare(std::string_view sql) const { return {handle_.get(), sql}; }

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace heddle::history
