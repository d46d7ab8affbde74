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

// A heap has its least key first. container/heap would allocate for every push.
type heap[T any] []keyed[T]

type keyed[T any] struct {
	key  int64
	item T
}

func (h *heap[T]) push(key int64, item T) {
	*h = append(*h, keyed[T]{key, item})
	s := *h
	for i := len(s) - 1; i > 0 && s[i].key < s[(i-1)/2].key; i = (i - 1) / 2 {
		s[i], s[(i-1)/2] = s[(i-1)/2], s[i]
	}
}

func (h *heap[T]) pop() T {
	top, n := (*h)[0].item, len(*h)-1
	(*h)[0] = (*h)[n]
	s := (*h)[:n]
	for i, child := 0, 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && s[child+1].key < s[child].key {
			child++
		}
		if s[i].key <= s[child].key {
			break
		}
		s[i], s[child] = s[child], s[i]
	}
	*h = s
	return top
}
