unsigned step(unsigned hash, unsigned byte) { return hash * 33 ^ byte; }
