//go:build !site

package site

import "errors"

// Built says whether this program has the transport.
const Built = false

// Open fails.
func Open(func(report string)) (Library, error) {
	return nil, errors.New("this program was built without the transport site: build it with CC=mpicc go build -tags site")
}
