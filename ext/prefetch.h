/* Ask for a line of memory before it is needed. */
#ifndef GENSIM_LABELS_PREFETCH_H
#define GENSIM_LABELS_PREFETCH_H

#if defined(__GNUC__)
#define prefetch(address) __builtin_prefetch(address)
#else
#define prefetch(address) ((void)0)
#endif

#endif
