package io.nvmeof.target.lab.traffic;

import io.nvmeof.rdma.fabric.topology.Topology;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A workload of RDMA WRITEs between hosts.
 *
 * @param receivers the same as the hosts, in a collective
 * @param startNs counts, like the stop, from the start of the warm-up
 */
public record TrafficJob(
        String name, Shape shape, List<String> hosts, List<String> receivers, int dscp, long startNs, long stopNs) {
    /** Up to here every path is checked. Each check is a search of the whole fabric. */
    private static final int MAX_CHECKED_PAIRS = 1024;

    /** What a scenario calls each kind of traffic. */
    public enum Kind {
        ALL_REDUCE,
        ALL_TO_ALL,
        FLOWS
    }

    /** Who sends how much, and when. */
    public sealed interface Shape {
        Kind kind();
    }

    /**
     * Rounds in which all hosts take part.
     *
     * @param sizeBytes of each host's buffer
     * @param gapNs from the end of one round to the start of the next
     */
    public record Collective(Kind kind, long sizeBytes, long gapNs) implements Shape {}

    /**
     * Flows that start at random, whether or not the earlier ones have ended.
     *
     * @param load the payload that each host offers, as a share of its link's rate
     */
    public record OpenLoop(double load, FlowSizes sizes) implements Shape {
        @Override
        public Kind kind() {
            return Kind.FLOWS;
        }
    }

    /** What is left without some hosts, if anything is. */
    public Optional<TrafficJob> without(Predicate<String> isLeftOut) {
        List<String> to = receivers.stream().filter(isLeftOut.negate()).toList();
        List<String> from = hosts.stream()
                .filter(host -> !isLeftOut.test(host) && !to.equals(List.of(host)))
                .toList();
        return from.isEmpty() || to.isEmpty()
                ? Optional.empty()
                : Optional.of(new TrafficJob(name, shape, from, to, dscp, startNs, stopNs));
    }

    /** How many connections it holds open for as long as it runs. */
    public long lastingConnections() {
        long count = hosts.size();
        return switch (shape.kind()) {
            case ALL_REDUCE -> count;
            case ALL_TO_ALL -> count * (count - 1);
            case FLOWS -> 0;
        };
    }

    /** The most that it can have open at once. */
    public long mostConnections() {
        return shape.kind() == Kind.FLOWS
                ? Math.min(OpenLoopRun.MAX_OPEN_FLOWS, (long) hosts.size() * OpenLoopRun.MAX_OPEN_FLOWS_AT_HOST)
                : lastingConnections();
    }

    /** Why some pair cannot talk. Of very many pairs, it tries enough to reach every host. */
    public Optional<String> pathProblem(Topology topology) {
        boolean triesAll =
                shape.kind() != Kind.ALL_REDUCE && (long) hosts.size() * receivers.size() <= MAX_CHECKED_PAIRS;
        int shifts = triesAll ? receivers.size() : 1;
        int length = triesAll ? hosts.size() : Math.max(hosts.size(), receivers.size());
        for (int shift = 1; shift <= shifts; shift++) {
            for (int i = 0; i < length; i++) {
                String from = hosts.get(i % hosts.size());
                String to = receivers.get((i + shift) % receivers.size());
                Optional<String> problem = from.equals(to) ? Optional.empty() : topology.pathProblem(from, to);
                if (problem.isPresent()) {
                    return problem;
                }
            }
        }
        return Optional.empty();
    }
}
