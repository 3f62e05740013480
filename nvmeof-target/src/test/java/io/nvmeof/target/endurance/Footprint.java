package io.nvmeof.target.endurance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a JVM holds, as it and the kernel tell from outside.
 *
 * @param heapKib the objects that survive a full collection
 * @param offHeapKib what Java code has allocated natively: arenas, direct buffers and {@code Unsafe}
 * @param residentKib anonymous pages, which include compiled code and every pooled buffer that was ever touched
 */
record Footprint(long heapKib, long offHeapKib, long descriptors, long threads, long residentKib) {
    /** Native memory is tracked, the JVM's own threads stay the same, and a full collection leaves no dead space. */
    static final List<String> JVM_FLAGS = List.of(
            "-XX:NativeMemoryTracking=summary", "-XX:-UseDynamicNumberOfCompilerThreads", "-XX:MarkSweepDeadRatio=0");

    /** Room for pools and tables that grow with the busiest moment. */
    private static final long HEAP_TOLERANCE_KIB = 512;
    /** Less than the capsules of one queue. */
    private static final long OFF_HEAP_TOLERANCE_KIB = 128;

    private static final int KIB = 1024;

    /** Leaves the JVM's own reports in files whose names start with the label. */
    static Footprint of(long pid, String label) throws IOException, InterruptedException {
        // The first collection lets cleaners free what unreachable buffers held.
        jcmd(pid, label, "GC.run");
        long heapBytes = number(jcmd(pid, label, "GC.class_histogram"), "Total +\\d+ +(\\d+)");
        long offHeapKib = number(jcmd(pid, label, "VM.native_memory"), "Other \\(reserved=\\d+KB, committed=(\\d+)KB");
        Path process = Path.of("/proc/" + pid);
        try (Stream<Path> descriptors = Files.list(process.resolve("fd"))) {
            return new Footprint(
                    heapBytes / KIB, offHeapKib, descriptors.count(), status(pid, "Threads"), status(pid, "RssAnon"));
        }
    }

    static long status(long pid, String field) throws IOException {
        return number(Files.readString(Path.of("/proc/" + pid + "/status")), field + ":\\s+(\\d+)");
    }

    /** Names what has grown by more than its tolerance. Descriptors and threads have none. */
    List<String> growthSince(Footprint baseline) {
        List<String> grown = new ArrayList<>();
        if (heapKib > baseline.heapKib + HEAP_TOLERANCE_KIB) {
            grown.add("heap");
        }
        if (offHeapKib > baseline.offHeapKib + OFF_HEAP_TOLERANCE_KIB) {
            grown.add("off-heap memory");
        }
        if (descriptors > baseline.descriptors) {
            grown.add("descriptors");
        }
        if (threads > baseline.threads) {
            grown.add("threads");
        }
        return grown;
    }

    @Override
    public String toString() {
        return "heap %,d KiB, off-heap %,d KiB, %d descriptors, %d threads (%,d KiB resident)"
                .formatted(heapKib, offHeapKib, descriptors, threads, residentKib);
    }

    private static String jcmd(long pid, String label, String command) throws IOException, InterruptedException {
        String report = ServeProcess.output(ServeProcess.jdkTool("jcmd"), Long.toString(pid), command);
        Files.writeString(Path.of(label + "." + command), report);
        return report;
    }

    private static long number(String text, String pattern) {
        Matcher found = Pattern.compile(pattern).matcher(text);
        Check.that(found.find(), "found no %s in: %s", pattern, text);
        return Long.parseLong(found.group(1));
    }
}
