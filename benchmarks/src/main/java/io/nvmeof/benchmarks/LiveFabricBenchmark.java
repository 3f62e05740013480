package io.nvmeof.benchmarks;

import io.nvmeof.target.embed.EmbeddedTarget;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * 4 KiB reads across three live switches at full speed, with the model and the target on one reactor. The figures to
 * read are {@code megabits}, and {@code millisecondsBehind} the clock.
 */
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class LiveFabricBenchmark extends Defaults {
    private static final double BITS_PER_MEGABIT = 1e6;
    private static final String SCENARIO = """
        duration: 1ms
        link: {rate: RATE}
        switch: {pfc: on}
        hosts: [host]
        targets: [target]
        switches: [first, second, third]
        links: [host -- first, first -- second, second -- third, third -- target]
        workloads: {reads: {host: host, target: target}}
        live: {target: target, hosts: {host: any}}
        """;

    @Param({"1.2G", "10G"})
    public String rate;

    private CommandLoad load;

    /** Reported as rates beside the runs. */
    @State(Scope.Thread)
    @AuxCounters(AuxCounters.Type.OPERATIONS)
    public static class Figures {
        public double megabits;
        public long millisecondsBehind;

        @Setup(Level.Iteration)
        public void reset() {
            megabits = 0;
            millisecondsBehind = 0;
        }
    }

    @Setup
    public void connect() throws IOException {
        Path file = Files.writeString(Files.createTempFile("fabric", ".yaml"), SCENARIO.replace("RATE", rate));
        try {
            load = new CommandLoad(EmbeddedTarget.builder().fabric(file), "rdma", 4, CommandBenchmark.DEPTH);
        } finally {
            Files.delete(file);
        }
    }

    @TearDown
    public void close() throws IOException {
        load.close();
    }

    @Benchmark
    public void read(Figures figures) throws InterruptedException {
        long behindNs = behindNs();
        load.run(false);
        figures.megabits += (double) CommandLoad.COMMANDS * Disk.BLOCK_BYTES * Byte.SIZE / BITS_PER_MEGABIT;
        figures.millisecondsBehind += TimeUnit.NANOSECONDS.toMillis(behindNs() - behindNs);
    }

    private long behindNs() {
        return load.target().fabric().status().behindNs();
    }
}
