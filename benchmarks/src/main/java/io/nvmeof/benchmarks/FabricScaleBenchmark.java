package io.nvmeof.benchmarks;

import io.nvmeof.target.lab.scenario.Scenario;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** A ring all-reduce on a small and a large fabric, set-up included. Compare their {@code packetHops}. */
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class FabricScaleBenchmark extends Defaults {
    private static final int HOSTS_PER_LEAF = 8;
    private static final int PART_BYTES = 64 << 10;

    /** Shared out among the hosts, so that both sizes do about the same work. */
    private static final int HOST_MICROSECONDS = 600_000;

    @Param({"16", "1024"})
    public int hosts;

    private Scenario scenario;

    @Setup
    public void read() throws IOException {
        Path file = Files.createTempFile("all-reduce", ".yaml");
        try {
            Files.writeString(
                    file, """
                        duration: %1$dus
                        hosts: h1..%2$d
                        switch: {pfc: on}
                        leaf-spine: {leaves: %3$d, spines: 8}
                        workloads: {ring: {pattern: all-reduce, host: h1..%2$d, size: %4$d}}
                        """.formatted(HOST_MICROSECONDS / hosts, hosts, hosts / HOSTS_PER_LEAF, hosts * PART_BYTES));
            scenario = Scenario.read(file);
        } finally {
            Files.delete(file);
        }
    }

    @Benchmark
    public void run(FabricBenchmark.Hops hops) throws IOException {
        hops.packetHops += scenario.run(scenario.seed(), null, _ -> {}).packetHops();
    }
}
