package io.nvmeof.target.app.cli.rdma;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.nvmeof.target.document.Documents;
import io.nvmeof.target.lab.peer.PeerResult;
import io.nvmeof.target.lab.peer.Tool;
import java.util.Locale;
import java.util.stream.Collectors;
import org.HdrHistogram.Histogram;

/** What {@code rdma} prints at the end, in both forms. */
record RdmaReport(String text, ObjectNode json) {
    private static final double NANOS_PER_MICRO = 1e3;
    private static final double BYTES_PER_GIGABIT = 1e9 / Byte.SIZE;
    private static final double MIB = 1 << 20;

    static RdmaReport of(Tool tool, PeerResult result) {
        ObjectNode json = Documents.object().put("tool", tool.toString());
        return switch (result) {
            case PeerResult.Echoed(long messages) ->
                new RdmaReport(
                        messages + (tool == Tool.RPING ? " pings" : " messages") + " echoed",
                        json.put("messages", messages));
            case PeerResult.Verified(long messages) ->
                new RdmaReport(messages + " pings came back intact", json.put("messages", messages));
            case PeerResult.Bandwidth bandwidth -> of(bandwidth, json);
            case PeerResult.Latency latency -> of(latency, json);
        };
    }

    private static RdmaReport of(PeerResult.Bandwidth result, ObjectNode json) {
        json.put("messages", result.messages())
                .put("message_bytes", result.messageBytes())
                .put("bytes_per_second", Math.round(result.bytesPerSecond()))
                .put("messages_per_second", result.messagesPerSecond());
        String text = String.format(
                Locale.ROOT,
                "%d messages of %d bytes: %.2f MiB/s, %.4f Gb/s, %.1f messages/s",
                result.messages(),
                result.messageBytes(),
                result.bytesPerSecond() / MIB,
                result.bytesPerSecond() / BYTES_PER_GIGABIT,
                result.messagesPerSecond());
        return new RdmaReport(text, json);
    }

    private static RdmaReport of(PeerResult.Latency result, ObjectNode json) {
        Histogram oneWayNs = result.oneWayNs();
        json.put("messages", oneWayNs.getTotalCount()).put("message_bytes", result.messageBytes());
        ObjectNode latency = json.putObject("latency_us")
                .put("min", oneWayNs.getMinValue() / NANOS_PER_MICRO)
                .put("mean", Math.round(oneWayNs.getMean()) / NANOS_PER_MICRO)
                .put("p50", oneWayNs.getValueAtPercentile(50) / NANOS_PER_MICRO)
                .put("p99", oneWayNs.getValueAtPercentile(99) / NANOS_PER_MICRO)
                .put("p999", oneWayNs.getValueAtPercentile(99.9) / NANOS_PER_MICRO)
                .put("max", oneWayNs.getMaxValue() / NANOS_PER_MICRO);
        String figures = latency.propertyStream()
                .map(figure -> String.format(
                        Locale.ROOT,
                        "%s %.1f",
                        figure.getKey(),
                        figure.getValue().asDouble()))
                .collect(Collectors.joining(", "));
        return new RdmaReport(
                oneWayNs.getTotalCount() + " messages of " + result.messageBytes() + " bytes, one way in us: "
                        + figures,
                json);
    }
}
