// expect: error 3 may be a function or a variable
struct Config {};
__managed__ int total(Config::start);
