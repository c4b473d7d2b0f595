// A stand-in for a driver library. It only says which version it is.

const char* stand_in_version(void) { return VERSION; }

#ifdef CUDA_VERSION
int cuDriverGetVersion(int* version) {
  *version = CUDA_VERSION;
  return 0;
}

int cuInit(unsigned flags) { return (int)flags; }
#endif
