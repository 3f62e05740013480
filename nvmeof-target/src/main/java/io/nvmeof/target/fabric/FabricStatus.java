package io.nvmeof.target.fabric;

import java.util.List;
import java.util.Map;

/**
 * A live fabric at one moment. Counts and times start anew when the variant or a setting changes.
 *
 * @param timeScale how many times slower than the clock the model runs
 * @param modelNs how long the model has run, on its own clock
 * @param behindNs the real time that the model has lost in all, because the CPU could not keep up
 * @param cnps the congestion notifications that all adapters have sent
 */
public record FabricStatus(
        String title,
        String variant,
        List<String> variants,
        Map<String, String> settings,
        int timeScale,
        long modelNs,
        long behindNs,
        long cnps,
        List<Node> nodes,
        List<Link> links,
        List<Workload> workloads) {

    /** What a node is. */
    public enum Kind {
        HOST,
        TARGET,
        SWITCH
    }

    /**
     * A host, target or switch.
     *
     * @param real whether real hosts, or the real target, attach here
     * @param queueBytes what a real end has sent and its adapter still holds
     */
    public record Node(String name, Kind kind, boolean real, boolean storming, long queueBytes) {}

    /**
     * One direction of a cable, as its sending port sees it.
     *
     * @param pausedNs for how long the other end has held it back, on the model's clock
     * @param pauseFrames the PFC frames that it has sent to the other end
     */
    public record Link(
            String from,
            String to,
            long bitsPerSecond,
            boolean up,
            long queueBytes,
            long sentBytes,
            long pausedNs,
            long pauseFrames,
            long marks,
            long drops) {}

    /**
     * Simulated traffic, and the data that it has moved.
     *
     * @param failed whether one of its flows has given up, as in a long outage
     */
    public record Workload(String name, boolean running, boolean failed, long bytes) {}
}
