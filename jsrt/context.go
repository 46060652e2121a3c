package jsrt

import "github.com/dop251/goja"

// jobContexts gives the async context of each job in goja's queue, in runs. It is for the jobs of which goja
// tells its tracker nothing: those that call a thenable's then, as awaiting a query builder does.
type jobContexts []jobRun

// jobRun is the context of the jobs between the previous run and end.
type jobRun struct {
	end     int
	context goja.Value
}

// of returns the context of job i. Ask for the jobs in order.
func (runs *jobContexts) of(i int) goja.Value {
	for len(*runs) > 0 && (*runs)[0].end <= i {
		*runs = (*runs)[1:]
	}
	if len(*runs) == 0 {
		return nil
	}
	return (*runs)[0].context
}

// setContext changes the state of AsyncLocalStorage. Nil is the empty state.
func (r *runtime) setContext(context goja.Value) {
	// A program without AsyncLocalStorage never gets past this.
	if context != nil || r.context != nil {
		r.endJobRun()
		r.context = context
	}
}

func (r *runtime) endJobRun() {
	runs, queued := r.queues.jobContexts, len(*r.peek.Jobs)
	if queued > 0 && (len(runs) == 0 || runs[len(runs)-1].end < queued) {
		r.queues.jobContexts = append(runs, jobRun{queued, r.context})
	}
}

// takeJobContexts goes with taking the jobs themselves.
func (r *runtime) takeJobContexts() jobContexts {
	if r.context != nil {
		r.endJobRun()
	}
	runs := r.queues.jobContexts
	r.queues.jobContexts = nil
	return runs
}

func (r *runtime) bindContext() *goja.Object {
	o := r.vm.NewObject()
	r.method(o, "get", func(goja.FunctionCall) goja.Value { return r.context })
	r.method(o, "set", func(call goja.FunctionCall) goja.Value {
		if context := call.Argument(0); absent(context) {
			r.setContext(nil)
		} else {
			r.setContext(context)
		}
		return nil
	})
	return o
}
