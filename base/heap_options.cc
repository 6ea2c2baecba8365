// For jemalloc. Workers read the snapshot at random, and in small pages each read of a large one
// would miss the TLB. Most kernels do this unasked.
extern "C" {
const char* malloc_conf = "thp:always,narenas:2";
}
