// Package race helps the race detector to see that Parley is using a buffer.
package race

// Touch calls f on a new goroutine, and closes the channel when it returns. To
// the detector, what f does is then concurrent with all that the caller does
// until it receives from the channel, however the two are really timed.
func Touch(f func()) <-chan struct{} {
	touched := make(chan struct{})
	go func() {
		f()
		close(touched)
	}()
	return touched
}
