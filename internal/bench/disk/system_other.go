//go:build !linux

package disk

import (
	"errors"
	"os"
)

var errSystem = errors.New("only on Linux can Parley keep the page cache out of it")

func createNameless(string) (*os.File, error) { return nil, errSystem }
func processSpace() (string, error)           { return "", errSystem }
func (*File) examine() error                  { return errSystem }
func evict(*os.File) error                    { return errSystem }
func allocate(int) ([]byte, func(), error)    { return nil, nil, errSystem }
