//go:build !linux

package fileio

import (
	"errors"
	"os"
)

func coherent(*os.File) bool { return false }

func mapped(*os.File, int, int, func([]byte)) error { return errors.ErrUnsupported }
