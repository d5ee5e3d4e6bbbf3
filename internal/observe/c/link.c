// Finding the real functions, and standing in for them when a program looks them up.
//
// A program that opens libibverbs with dlopen searches only that library, and would pass
// a preloaded function by. So dlsym and dlvsym are replaced too.
#include "observer.h"

#include <dlfcn.h>
#include <link.h>

// A sanitizer calls dlsym as it starts, before any of libc that it replaces can be used.
#define EARLY __attribute__((no_sanitize("address", "undefined")))

EARLY static bool same(const char *a, const char *b) {
	for (; *a && *a == *b; a++)
		b++;
	return *a == *b;
}

EARLY static void *defined_in(const struct link_map *map, const char *name) {
	const uint32_t *hashes = NULL;
	const ElfW(Sym) *symbols = NULL;
	const char *names = NULL;
	for (const ElfW(Dyn) *d = map->l_ld; d && d->d_tag != DT_NULL; d++) {
		// The loader has moved these addresses, except in the vDSO.
		void *address = (void *)(d->d_un.d_ptr < map->l_addr ? map->l_addr + d->d_un.d_ptr : d->d_un.d_ptr);
		if (d->d_tag == DT_GNU_HASH)
			hashes = address;
		else if (d->d_tag == DT_SYMTAB)
			symbols = address;
		else if (d->d_tag == DT_STRTAB)
			names = address;
	}
	if (!hashes || !symbols || !names || !hashes[0])
		return NULL;

	uint32_t hash = 5381;
	for (const char *c = name; *c; c++)
		hash = hash * 33 + *c;
	const uint32_t *buckets = hashes + 4 + 2 * hashes[2], *chains = buckets + hashes[0];
	for (uint32_t i = buckets[hash % hashes[0]]; i; i = chains[i - hashes[1]] & 1 ? 0 : i + 1)
		if (symbols[i].st_shndx != SHN_UNDEF && same(names + symbols[i].st_name, name))
			return (void *)(map->l_addr + symbols[i].st_value);
	return NULL;
}

// next_lookup finds the dlsym or dlvsym that follows this library's, without the help of either.
EARLY static void *next_lookup(void **cache, const char *name) {
	void *found = LOAD(*cache);
	bool past_this = false;
	for (const struct link_map *map = _r_debug.r_map; map && !found; map = map->l_next) {
		if (past_this)
			found = defined_in(map, name);
		past_this = past_this || map->l_ld == _DYNAMIC;
	}
	STORE(*cache, found);
	return found;
}

#define NEXT(name) ({ static void *cache; (__typeof__(&name))next_lookup(&cache, #name); })

// defined_after finds the function that the program would have called. A user's own preloaded
// one has no version, so dlvsym passes it by. dlsym finds it, but before glibc 2.36 it
// gives the oldest version where there are several.
static void *defined_after(void *library, const char *name, const char *version) {
	void *first = NEXT(dlsym)(library, name), *exact = NEXT(dlvsym)(library, name, version);
	Dl_info of_first, of_exact;
	bool one_file = first && exact && dladdr(first, &of_first) && dladdr(exact, &of_exact) && of_first.dli_fbase == of_exact.dli_fbase;
	return one_file ? exact : first;
}

// real_function also looks in a library that was opened privately.
void *real_function(void **cache, const char *name, const char *version) {
	void *found = LOAD(*cache);
	if (found)
		return found;
	int saved = errno;
	if (!(found = defined_after(RTLD_NEXT, name, version))) {
		// The handle is kept, so that the library stays where the cache says it is.
		void *library = dlopen(name[0] == 'i' ? "libibverbs.so.1" : "libmlx5.so.1", RTLD_LAZY | RTLD_NOLOAD);
		found = library ? defined_after(library, name, version) : NULL;
	}
	if (found)
		dlerror(); // a search that failed on the way is not the program's error
	errno = saved;
	STORE(*cache, found);
	return found;
}

// A program asks for this to drive an mlx5 queue by itself, which no function pointer sees.
EXPORT int mlx5dv_init_obj(void *objects, uint64_t kinds) {
	const uint64_t qp_cq_or_srq = 7;
	if (ledger && kinds & qp_cq_or_srq)
		note_gap(DIRECT_ACCESS);
	return REAL(mlx5dv_init_obj, "MLX5_1.2")(objects, kinds);
}

#define REPLACED(name, version) {#name, version, name},

static const struct replaced {
	const char *name, *version;
	void *function;
} replaced[] = {
#include "replaced.h"
};

EARLY static const struct replaced *replacement(const char *name) {
	for (size_t i = 0; i < sizeof replaced / sizeof *replaced; i++)
		if (same(name, replaced[i].name))
			return &replaced[i];
	return NULL;
}

// instead gives this library's function in place of the real one, and none where there is no real one.
static void *instead(const struct replaced *r, void *found) {
	void *real = NULL;
	if (found && !real_function(&real, r->name, r->version) && found == r->function) {
		NEXT(dlsym)(RTLD_NEXT, r->name); // it fails, and so gives dlerror something to say
		return NULL;
	}
	return found && found == real ? r->function : found;
}

// The real functions see who calls them, for RTLD_NEXT. So each must be a tail call.

EXPORT EARLY void *dlsym(void *library, const char *name) {
	const struct replaced *r = library == RTLD_NEXT ? NULL : replacement(name);
	if (!r)
		return NEXT(dlsym)(library, name);
	return instead(r, NEXT(dlsym)(library, name));
}

EXPORT EARLY void *dlvsym(void *library, const char *name, const char *version) {
	const struct replaced *r = library == RTLD_NEXT ? NULL : replacement(name);
	if (!r)
		return NEXT(dlvsym)(library, name, version);
	return instead(r, NEXT(dlvsym)(library, name, version));
}
