// Functions of one or two tensors, element by element. Each states its value and its derivative.
#pragma once

#include "kernels/functor.hpp"
#include "kernels/math.hpp"

namespace hopgrad::kernels {

// compute_derivative takes the input x if kDerivativeUsesInput is set. Otherwise it takes the
// result y, which the next op usually retains anyway.
template <class T>
struct Function {
  static constexpr bool kDerivativeUsesInput = false;
  T parameter;
};

template <class T>
struct Scale : Function<T> {
  HOPGRAD_INLINE T compute_value(T x) const { return this->parameter * x; }
};

template <class T>
struct Shift : Function<T> {
  HOPGRAD_INLINE T compute_value(T x) const { return x + this->parameter; }
};

template <class T>
struct Exp : Function<T> {
  HOPGRAD_INLINE T compute_value(T x) const { return exp(x); }
  HOPGRAD_INLINE T compute_derivative(T y) const { return y; }
};

template <class T>
struct Log : Function<T> {
  static constexpr bool kDerivativeUsesInput = true;
  HOPGRAD_INLINE T compute_value(T x) const { return log(x); }
  HOPGRAD_INLINE T compute_derivative(T x) const { return 1 / x; }
};

template <class T>
struct Sqrt : Function<T> {
  HOPGRAD_INLINE T compute_value(T x) const { return sqrt(x); }
  HOPGRAD_INLINE T compute_derivative(T y) const { return T(0.5) / y; }
};

template <class T>
struct Relu : Function<T> {
  HOPGRAD_INLINE T compute_value(T x) const { return clamp_min(x, T(0)); }
  HOPGRAD_INLINE T compute_derivative(T y) const { return y > 0 ? T(1) : y; }
};

template <class T>
struct LeakyRelu : Function<T> {
  static constexpr bool kDerivativeUsesInput = true;
  HOPGRAD_INLINE T compute_value(T x) const { return x * compute_derivative(x); }
  HOPGRAD_INLINE T compute_derivative(T x) const { return x > 0 ? T(1) : this->parameter; }
};

template <class T>
struct Elu : Function<T> {
  HOPGRAD_INLINE T compute_value(T x) const { return x > 0 ? x : expm1(x); }
  HOPGRAD_INLINE T compute_derivative(T y) const { return y > 0 ? T(1) : y + 1; }
};

template <class T>
struct Sigmoid : Function<T> {
  HOPGRAD_INLINE T compute_value(T x) const { return 1 / (1 + exp(-x)); }
  HOPGRAD_INLINE T compute_derivative(T y) const { return y * (1 - y); }
};

template <class T>
struct Softplus : Function<T> {
  static constexpr bool kDerivativeUsesInput = true;
  HOPGRAD_INLINE T compute_value(T x) const {
    return clamp_min(x, T(0)) + log(1 + exp(x > 0 ? -x : x));
  }
  HOPGRAD_INLINE T compute_derivative(T x) const { return 1 / (1 + exp(-x)); }
};

template <class T>
struct Tanh : Function<T> {
  HOPGRAD_INLINE T compute_value(T x) const {
    const T e = expm1(2 * clamp_max(x, T(20)));  // tanh(20) rounds to 1; the cap avoids inf / inf
    return e / (e + 2);
  }
  HOPGRAD_INLINE T compute_derivative(T y) const { return 1 - y * y; }
};

template <template <class> class F>
struct Unary {
  template <class T>
  struct Forward {
    Size count;
    T parameter;
    const T* x;
    T* out;
    HOPGRAD_INLINE T compute_value(Size i) const { return F<T>{{parameter}}.compute_value(x[i]); }
  };

  template <class T>
  struct Backward {
    Size count;
    T parameter;
    const T* saved;
    const T* dy;
    T* out;
    HOPGRAD_INLINE T compute_value(Size i) const {
      return dy[i] * F<T>{{parameter}}.compute_derivative(saved[i]);
    }
  };
};

enum class Arithmetic { add, subtract, multiply, divide };

template <Arithmetic kOp>
struct Binary {
  template <class T>
  struct Forward {
    Size count;
    const T* a;
    const T* b;
    T* out;
    HOPGRAD_INLINE T compute_value(Size i) const {
      if (kOp == Arithmetic::add) return a[i] + b[i];
      if (kOp == Arithmetic::subtract) return a[i] - b[i];
      return kOp == Arithmetic::multiply ? a[i] * b[i] : a[i] / b[i];
    }
  };
};

template <class T>
struct Fill {
  Size count;
  T constant;
  T* out;
  HOPGRAD_INLINE T compute_value(Size /*i*/) const { return constant; }
};

}  // namespace hopgrad::kernels
