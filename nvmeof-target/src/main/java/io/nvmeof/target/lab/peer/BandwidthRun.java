package io.nvmeof.target.lab.peer;

import io.nvmeof.rdma.verbs.MemoryRegion;
import io.nvmeof.rdma.verbs.WorkRequest;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** Keeps each queue pair full of WRITEs or READs, and times them from the first post to the last completion. */
final class BandwidthRun {
    private static final double NANOS_PER_SECOND = 1e9;

    private final Session session;
    private final List<End> ends;
    private final List<Keys> serverKeys;
    private final MemoryRegion buffer;
    private final Consumer<PeerResult.Bandwidth> then;
    private final WorkRequest work = new WorkRequest();
    private final long[] posted;
    private long startNs;
    private long outstanding;
    private long completed;

    BandwidthRun(
            Session session,
            List<End> ends,
            List<Keys> serverKeys,
            MemoryRegion buffer,
            Consumer<PeerResult.Bandwidth> then) {
        this.session = session;
        this.ends = ends;
        this.serverKeys = serverKeys;
        this.buffer = buffer;
        this.then = then;
        posted = new long[ends.size()];
    }

    void start() {
        startNs = session.loop().preciseNowNs();
        for (int index = 0; index < ends.size(); index++) {
            ends.get(index).onCompletion(completion -> onCompleted((int) completion.id()));
            do {
                post(index);
            } while (posted[index] < session.options().load().depth() && wantsMore(index));
        }
    }

    private boolean wantsMore(int index) {
        PeerOptions.Load load = session.options().load();
        Duration duration = load.duration();
        return duration == null
                ? posted[index] < load.iterations()
                : session.loop().nowNs() - startNs < duration.toNanos();
    }

    private void post(int index) {
        Keys keys = serverKeys.get(index);
        WorkRequest transfer = session.options().tool() == Tool.IB_WRITE_BW
                ? work.write(index, keys.address(), keys.remoteKey())
                : work.read(index, keys.address(), keys.remoteKey());
        ends.get(index).post(transfer.add(buffer, 0, (int) buffer.length()));
        posted[index]++;
        outstanding++;
    }

    private void onCompleted(int index) {
        outstanding--;
        completed++;
        if (wantsMore(index)) {
            post(index);
        } else if (outstanding == 0) {
            double seconds = (session.loop().preciseNowNs() - startNs) / NANOS_PER_SECOND;
            then.accept(new PeerResult.Bandwidth(completed, buffer.length(), completed / seconds));
        }
    }
}
