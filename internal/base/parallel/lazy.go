package parallel

import "sync"

// Lazy is a value that is worked out when first asked for, by one of those who ask.
type Lazy[T any] struct {
	once  sync.Once
	value T
}

// Get returns the value, which only the first call computes.
func (l *Lazy[T]) Get(compute func() T) T {
	l.once.Do(func() { l.value = compute() })
	return l.value
}
