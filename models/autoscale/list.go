package autoscale

// A list is a doubly linked list whose links are fields of the items.
type list[T any] struct {
	first, last *link[T]
	len         int
}

type link[T any] struct {
	// item is nil while the link is in no list.
	item       *T
	prev, next *link[T]
}

// add puts an item last, unless it is in the list already.
func (l *list[T]) add(k *link[T], item *T) {
	if k.item != nil {
		return
	}
	*k = link[T]{item: item, prev: l.last}
	if l.last == nil {
		l.first = k
	} else {
		l.last.next = k
	}
	l.last = k
	l.len++
}

// remove takes an item out, if it is in the list.
func (l *list[T]) remove(k *link[T]) {
	if k.item == nil {
		return
	}
	if k.prev == nil {
		l.first = k.next
	} else {
		k.prev.next = k.next
	}
	if k.next == nil {
		l.last = k.prev
	} else {
		k.next.prev = k.prev
	}
	*k = link[T]{}
	l.len--
}
