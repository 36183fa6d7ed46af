/* The two symbols that a GPU plugin exports. CMakeLists.txt defines ENTRY and HEADERS. */

void *ENTRY(void);

const char voxcheck_ggml_headers[] = HEADERS;

void *voxcheck_backend(void) { return ENTRY(); }
