#pragma interface
inline const char* verdict() { return "ok"; }
