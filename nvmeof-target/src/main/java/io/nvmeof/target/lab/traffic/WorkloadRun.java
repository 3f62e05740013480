package io.nvmeof.target.lab.traffic;

import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.target.lab.report.Results;
import java.io.IOException;
import java.util.List;
import java.util.random.RandomGenerator;

/** A workload that is set up on a fabric, whether it is storage or not. */
public interface WorkloadRun {
    String name();

    /** Counts, like the stop, from the start of the warm-up. */
    long startNs();

    long stopNs();

    /** Arranges the load between its start and its stop, for a run that begins now. */
    void schedule(VirtualTime time, long warmUpNs, RandomGenerator seeds) throws IOException;

    /** Starts or stops a load that has no end, as the background of a live fabric. */
    void setRunning(boolean running, RandomGenerator seeds);

    /** Its data since it was set up, packet by packet. Whole commands or messages would seem to outrun the line. */
    long arrivedBytes();

    /** By how much {@link #arrivedBytes} can differ between two equal stretches of a steady run. */
    long unevenBytes();

    /** Whether its figures still wait for something that is under way. */
    boolean isBusy();

    boolean hasFailed();

    /** Whether a flow has given up for good. Unlike {@link #hasFailed}, it may be asked while the load runs. */
    default boolean hasLostAFlow() {
        return hasFailed();
    }

    /** What it knows itself about why its figures may mislead. */
    default List<String> doubts() {
        return List.of();
    }

    /** Ends an interval of the series. */
    void sample(long intervalNs);

    Results.Load summarize();
}
