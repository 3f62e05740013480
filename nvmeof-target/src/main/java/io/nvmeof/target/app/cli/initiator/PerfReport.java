package io.nvmeof.target.app.cli.initiator;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.nvmeof.target.document.Documents;
import io.nvmeof.target.document.Quantities;
import io.nvmeof.target.host.perf.LoadResult;
import io.nvmeof.target.host.perf.Workload;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.HdrHistogram.Histogram;

/** What {@code perf} prints at the end. */
record PerfReport(Workload workload, int queues, long rangeBytes, int reconnects, LoadResult result) {
    private static final double NANOS_PER_MICRO = 1e3;
    private static final double NANOS_PER_SECOND = 1e9;

    void printText(PrintWriter out) {
        out.printf(
                Locale.ROOT,
                "workload    %s, %s, depth %d on %d %s, %.1f s, seed %d%n",
                workload.mode(),
                Quantities.formatSize(workload.ioBytes()),
                workload.depth(),
                queues,
                queues == 1 ? "queue" : "queues",
                result.elapsedNs() / NANOS_PER_SECOND,
                workload.seed());
        out.printf(Locale.ROOT, "IOPS        %,.0f%n", result.iops());
        out.printf("throughput  %s/s%n", Quantities.formatSize(Math.round(result.bytesPerSecond())));
        out.print("latency   ");
        latenciesUs().forEach((name, value) -> out.printf(Locale.ROOT, "  %s %.1f us", name, value));
        out.println();
        if (workload.verify()) {
            printVerification(out);
        }
        if (reconnects > 0) {
            out.println("reconnects  " + reconnects);
        }
        out.println("errors      " + result.errors());
    }

    ObjectNode toJson() {
        ObjectNode report = Documents.object()
                .put("iops", Math.round(result.iops()))
                .put("bytes_per_second", Math.round(result.bytesPerSecond()));
        latenciesUs().forEach(report.putObject("latency_us")::put);
        return report.put("errors", result.errors())
                .put("first_error", result.errors() == 0 ? null : result.firstError())
                .put("reads", result.reads())
                .put("writes", result.writes())
                .put("verified_reads", result.verifiedReads())
                .put("unwritten_reads", result.unwrittenReads())
                .put("reconnects", reconnects)
                .put("seconds", result.elapsedNs() / NANOS_PER_SECOND)
                .put("rw", workload.mode().toString())
                .put("bs", workload.ioBytes())
                .put("depth", workload.depth())
                .put("queues", queues)
                .put("range_bytes", rangeBytes)
                .put("seed", workload.seed());
    }

    private void printVerification(PrintWriter out) {
        out.printf(Locale.ROOT, "verified    %,d reads against this run's writes%n", result.verifiedReads());
        if (result.unwrittenReads() > 0) {
            out.printf(
                    Locale.ROOT,
                    "            %,d reads of older data, for consistency only (--fill overwrites it first)%n",
                    result.unwrittenReads());
        }
    }

    private Map<String, Double> latenciesUs() {
        Histogram latencyNs = result.latencyNs();
        Map<String, Double> latencies = new LinkedHashMap<>();
        latencies.put("mean", Math.round(latencyNs.getMean()) / NANOS_PER_MICRO);
        latencies.put("p50", latencyNs.getValueAtPercentile(50) / NANOS_PER_MICRO);
        latencies.put("p99", latencyNs.getValueAtPercentile(99) / NANOS_PER_MICRO);
        latencies.put("p999", latencyNs.getValueAtPercentile(99.9) / NANOS_PER_MICRO);
        latencies.put("max", latencyNs.getMaxValue() / NANOS_PER_MICRO);
        return latencies;
    }
}
