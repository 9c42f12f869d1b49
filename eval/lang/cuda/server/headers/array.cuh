// <array>
#pragma once

#include <kernelite/runtime.cuh>

namespace std {

template <class T, size_t count> struct array {
  T __items[count];
  static constexpr size_t size() {
    return count;
  }
  constexpr T &operator[](size_t i) {
    return __items[i];
  }
  constexpr const T &operator[](size_t i) const {
    return __items[i];
  }
  constexpr T *data() {
    return __items;
  }
  constexpr const T *data() const {
    return __items;
  }
  constexpr T *begin() {
    return __items;
  }
  constexpr const T *begin() const {
    return __items;
  }
  constexpr T *end() {
    return __items + count;
  }
  constexpr const T *end() const {
    return __items + count;
  }
  constexpr void fill(const T &value) {
    for (T &item : __items) item = value;
  }
};

} // namespace std
