package container

// SwapOut removes an element by moving the last into its place.
func SwapOut[T any](list []T, at int) []T {
	list[at] = list[len(list)-1]
	return list[:len(list)-1]
}
