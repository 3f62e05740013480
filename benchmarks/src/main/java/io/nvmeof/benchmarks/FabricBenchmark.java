package io.nvmeof.benchmarks;

import io.nvmeof.target.lab.scenario.Scenario;
import java.io.IOException;
import java.nio.file.Path;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** How fast the shipped scenarios run once the JVM is warm. The figure to read is {@code packetHops}. */
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class FabricBenchmark extends Defaults {
    @Param({"bit-errors", "incast", "packet-loss", "qos", "roce-versions", "victim-flow"})
    public String lesson;

    private Scenario scenario;

    /** Reported as a rate beside the runs. */
    @State(Scope.Thread)
    @AuxCounters(AuxCounters.Type.OPERATIONS)
    public static class Hops {
        public long packetHops;

        @Setup(Level.Iteration)
        public void reset() {
            packetHops = 0;
        }
    }

    @Setup
    public void read() {
        Path checkout = Path.of(System.getProperty("nvmeof.checkout", "."));
        scenario = Scenario.read(checkout.resolve("nvmeof-target/scenarios/" + lesson + ".yaml"));
    }

    @Benchmark
    public void run(Hops hops) throws IOException {
        hops.packetHops += scenario.run(scenario.seed(), null, _ -> {}).packetHops();
    }
}
