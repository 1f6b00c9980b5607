package shim

import (
	"os"
	"strconv"

	"github.com/optbuild/optbuild/internal/cache"
	"github.com/optbuild/optbuild/internal/watch"
)

// probe answers go's -V=full with what the stock tool said last time. Go asks
// three tools in turn in every build, even one with nothing to do, and not
// starting them pays for starting the shim.
func (c *call) probe() error {
	store := cache.Open()
	// The answer names the experiments that differ from the target's defaults.
	key := cache.Key("probe", c.tool, strconv.FormatUint(watch.Stamp(c.tool), 16),
		os.Getenv("GOEXPERIMENT"), os.Getenv("GOOS"), os.Getenv("GOARCH"))
	answer := cache.Load[[]byte](store, key)
	if answer == nil {
		output, err := c.capture(c.tool, c.args, nil)
		if err != nil {
			return c.passThrough()
		}
		answer = &output
		cache.Store(store, key, answer)
	}
	_, err := c.out.Write(*answer)
	return err
}
