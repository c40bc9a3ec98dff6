package inputs

import (
	"time"

	"github.com/helmward/helmward/internal/source"
)

// pollTogether is how long the poll of one file may wait for that of the release's other files.
const pollTogether = time.Second

// commonExpiry says when a release's files are polled next. Each poll composes all the values anew, so a poll for each
// file would cost the square of their number.
func commonExpiry(downloads []download) source.Expiry {
	var first source.Expiry
	for _, downloaded := range downloads {
		first = first.And(downloaded.expiry)
	}
	common := first
	for _, downloaded := range downloads {
		if at := downloaded.expiry.At; at.After(common.At) && at.Sub(first.At) < pollTogether {
			common.At = at
		}
	}
	return common
}
