// Constants that the math functions share.
#pragma once

namespace __rocke_numbers {

constexpr double kPi = 3.141592653589793;
constexpr double kRootPi = 1.772453850905516;
constexpr double kRootTwo = 1.4142135623730951;
constexpr double kLn2 = 0.6931471805599453;
constexpr double kLn10 = 2.302585092994046;
constexpr double kEuler = 0.5772156649015329;
constexpr double kInfinity = __builtin_inf();
constexpr double kNan = __builtin_nan("");

}  // namespace __rocke_numbers
