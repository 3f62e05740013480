package io.nvmeof.target.endurance;

import io.nvmeof.target.endurance.SoakHost.Event;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** The driver of {@code scripts/soak}. Its arguments are the minutes of load and the seed. */
final class SoakRun {
    static final String NQN = "nqn.2026-01.io.example:disks";

    private static final int HOSTS = 64;
    private static final List<Integer> BLOCK_BYTES = List.of(512, 4096, 4096);
    private static final long MEMORY_CAP_BYTES = 768L << 20;
    /** Two turns of every fault, so that their classes and pools are part of the baseline. */
    private static final Duration WARM_UP = Duration.ofSeconds(110);
    /** A connection that never sent Connect lasts 30 s, and an idle worker 10 s. */
    private static final Duration SETTLING = Duration.ofSeconds(35);

    private static final Duration ROSTER_LIFE = Duration.ofMillis(500);

    private final List<SoakHost> hosts = new ArrayList<>();
    private final SoakFaults faults = new SoakFaults();
    private final Map<Event, Long> counts = new EnumMap<>(Event.class);
    private ServeProcess target;
    /** The hosts that had a controller at some moment after {@link #rosterNs}. */
    private List<String> roster = List.of();

    private long rosterNs = System.nanoTime();

    public static void main(String[] arguments) {
        Check.main(() ->
                new SoakRun().run(Duration.ofMinutes(Long.parseLong(arguments[0])), Long.parseLong(arguments[1])));
    }

    void count(Event event, long amount) {
        synchronized (counts) {
            counts.merge(event, amount, Long::sum);
        }
    }

    void awaitNoController(String hostNqn) throws Exception {
        long sinceNs = System.nanoTime();
        Check.eventually("the target drops " + hostNqn, () -> isGone(hostNqn, sinceNs));
    }

    /** All hosts share the answers, so that asking is no load to speak of. */
    private synchronized boolean isGone(String hostNqn, long sinceNs) throws IOException, InterruptedException {
        long nowNs = System.nanoTime();
        if (nowNs - rosterNs > ROSTER_LIFE.toNanos()) {
            roster = target.api("GET", "/v1/controllers").findValuesAsText("host");
            rosterNs = nowNs;
        }
        return rosterNs - sinceNs > 0 && !roster.contains(hostNqn);
    }

    private void run(Duration length, long seed) throws Exception {
        startTarget();
        SplittableRandom random = new SplittableRandom(seed);
        for (int number = 0; number < HOSTS; number++) {
            int namespace = number % BLOCK_BYTES.size();
            hosts.add(new SoakHost(number, namespace + 1, BLOCK_BYTES.get(namespace), this, random.split()));
        }
        measure("cold");
        load(WARM_UP);
        Footprint baseline = measure("baseline");
        counts.clear();
        faults.forgetHits();
        load(length);
        Footprint end = measure("end");

        for (Event event : Event.values()) {
            Check.that(counts.containsKey(event), "there were no %s", event);
            System.out.printf(
                    "%,15d %s%n",
                    counts.get(event), event.name().toLowerCase(Locale.ROOT).replace('_', ' '));
        }
        System.out.println(faults.summary());
        System.out.printf("at most %,d KiB resident%n", Footprint.status(target.pid(), "VmHWM"));
        Check.that(end.growthSince(baseline).isEmpty(), "these have grown: %s", end.growthSince(baseline));
        verifyAllAndStop(baseline);
        System.out.printf(
                "%d minutes with seed %d: nothing was lost, and nothing has grown.%n", length.toMinutes(), seed);
    }

    private void startTarget() throws Exception {
        Files.writeString(
                ServeProcess.CONFIG,
                ServeProcess.API_SETTINGS
                        + """
                        reactors: 2
                        subsystems:
                          nqn: %1$s
                          namespaces:
                            - {backend: file, path: file.img, size: %2$d, block-size: %3$d}
                            - {backend: mapped, path: mapped.img, size: %2$d, block-size: %4$d}
                            - {backend: memory, size: %2$d, block-size: %5$d}
                        """.formatted(
                                        NQN,
                                        HOSTS * SoakHost.REGION_BYTES,
                                        BLOCK_BYTES.get(0),
                                        BLOCK_BYTES.get(1),
                                        BLOCK_BYTES.get(2)));
        Stream<String> heap = Stream.of("-Xms32m", "-Xmx64m", "-XX:+ExitOnOutOfMemoryError");
        target = ServeProcess.startUnder(
                List.of("prlimit", "--data=" + MEMORY_CAP_BYTES),
                Stream.concat(heap, Footprint.JVM_FLAGS.stream()).toArray(String[]::new));
    }

    /** Returns once the target has been without hosts for long enough to let go of everything. */
    private void load(Duration length) throws Exception {
        long endNs = System.nanoTime() + length.toNanos();
        BooleanSupplier goesOn = () -> System.nanoTime() - endNs < 0;
        List<Thread> threads = hosts.stream()
                .map(host -> Check.inBackground(() -> host.workWhile(goesOn)))
                .toList();
        faults.injectWhile(target, goesOn);
        for (Thread thread : threads) {
            Check.that(thread.join(Check.PATIENCE.multipliedBy(2)), "a host is stuck");
        }
        Thread.sleep(SETTLING);
        Check.that(target.api("GET", "/v1/controllers").isEmpty(), "the target has kept a controller");
    }

    private Footprint measure(String label) throws IOException, InterruptedException {
        Footprint footprint = Footprint.of(target.pid(), label);
        System.out.printf("%-10s %s%n", label + ":", footprint);
        return footprint;
    }

    /** With every host connected, the measure must see growth, or it could not have seen a leak. */
    private void verifyAllAndStop(Footprint baseline) throws Exception {
        try (HostMachine machine = new HostMachine(1)) {
            for (SoakHost host : hosts) {
                host.verifyAll(machine);
            }
            List<String> grown = measure("connected").growthSince(baseline);
            Check.that(
                    grown.containsAll(List.of("heap", "off-heap memory", "descriptors")),
                    "with every host connected, only these had grown: %s",
                    grown);
        }
        Check.that(target.stop() == 0, "serve did not stop cleanly");
    }
}
