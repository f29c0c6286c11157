package wireup

import (
	"fmt"
	"os"
)

// makePrivateFolder makes a folder that only the user can enter, or checks that
// an existing one is such.
func makePrivateFolder(path string) error {
	if err := os.Mkdir(path, 0o700); err != nil && !os.IsExist(err) {
		return err
	}
	info, err := os.Stat(path)
	if err == nil && !isPrivate(info) {
		err = fmt.Errorf("%s must belong to you and be closed to others, as after chmod 700", path)
	}
	return err
}
