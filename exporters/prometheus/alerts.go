package prometheus

import (
	prom "github.com/prometheus/client_golang/prometheus"

	"github.com/loopscope/loopscope/exporters/alert"
)

// alertCollector shows whether alerts reach their receivers.
func alertCollector(alerts func() alert.Counts) prom.Collector {
	notices := prom.NewDesc("loopscope_alert_notices_total", "Alert notices by what became of them.", []string{"receiver", "outcome"}, nil)
	failures := prom.NewDesc("loopscope_alert_failures_total", "Attempts to deliver a notice that failed.", []string{"receiver"}, nil)
	queued := prom.NewDesc("loopscope_alert_notices_queued", "Alert notices that wait for their receiver.", []string{"receiver"}, nil)
	return prom.CollectorFunc(func(out chan<- prom.Metric) {
		for r, tally := range alerts() {
			receiver := alert.Receiver(r).String()
			out <- prom.MustNewConstMetric(notices, prom.CounterValue, float64(tally.Delivered), receiver, "delivered")
			out <- prom.MustNewConstMetric(notices, prom.CounterValue, float64(tally.Dropped), receiver, "dropped")
			out <- prom.MustNewConstMetric(failures, prom.CounterValue, float64(tally.Failures), receiver)
			out <- prom.MustNewConstMetric(queued, prom.GaugeValue, float64(tally.Queued), receiver)
		}
	})
}
