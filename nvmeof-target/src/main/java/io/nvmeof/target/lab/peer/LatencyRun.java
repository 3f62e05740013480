package io.nvmeof.target.lab.peer;

import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.MemoryRegion;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.WorkRequest;
import java.util.function.Consumer;
import org.HdrHistogram.Histogram;

/** SENDs one message at a time, and times the server's SEND in return. */
final class LatencyRun {
    private static final int SIGNIFICANT_DIGITS = 3;

    private final Session session;
    private final End end;
    private final MemoryRegion buffer;
    private final Consumer<PeerResult> then;
    private final WorkRequest work = new WorkRequest();
    private final Histogram oneWayNs = new Histogram(SIGNIFICANT_DIGITS);
    private long sentNs;

    LatencyRun(Session session, End end, MemoryRegion buffer, Consumer<PeerResult> then) {
        this.session = session;
        this.end = end;
        this.buffer = buffer;
        this.then = then;
    }

    void start() {
        end.onCompletion(this::onCompletion);
        send();
    }

    private void send() {
        end.post(work.receive(0).add(buffer, 0, (int) buffer.length()));
        sentNs = session.loop().preciseNowNs();
        end.post(work.send(0).add(buffer, 0, (int) buffer.length()));
    }

    private void onCompletion(Completion completion) {
        if (completion.operation() != Operation.RECEIVE) {
            return;
        }
        oneWayNs.recordValue((session.loop().preciseNowNs() - sentNs) / 2);
        if (completion.length() != buffer.length()) {
            throw Session.failure("the server answered " + buffer.length() + " bytes with " + completion.length()
                    + "; give it the same size");
        }
        if (oneWayNs.getTotalCount() < session.options().load().iterations()) {
            send();
        } else {
            then.accept(new PeerResult.Latency((int) buffer.length(), oneWayNs));
        }
    }
}
