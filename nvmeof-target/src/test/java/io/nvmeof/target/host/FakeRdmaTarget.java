package io.nvmeof.target.host;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.cm.Connection;
import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.link.simulated.SimulatedNetwork;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.CompletionQueue;
import io.nvmeof.rdma.verbs.ProtectionDomain;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.QueuePairOptions;
import io.nvmeof.rdma.verbs.WorkRequest;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Fields;
import io.nvmeof.target.spec.RdmaPrivateData;
import io.nvmeof.target.spec.SglType;
import io.nvmeof.target.spec.Sqe;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Serves a {@link FakeSubsystem} over a simulated network, in virtual time, to an initiator that it also makes. */
public final class FakeRdmaTarget {
    public static final Endpoint ENDPOINT = Endpoint.parse("rdma://192.0.2.1");
    private static final int WORK_CAPACITY = 1024;

    public final FakeSubsystem subsystem = new FakeSubsystem();
    public final VirtualTime time = new VirtualTime();
    public final SimulatedNetwork network = new SimulatedNetwork(time, 1);
    public final Initiator initiator = Initiator.on(attach("192.0.2.2"), time);
    final ConnectionManager manager = attach("192.0.2.1");
    final List<Connection> connections = new ArrayList<>();

    /** Picks the key that a response invalidates, given the right one. */
    UnaryOperator<Integer> invalidatedKey = key -> key;

    private final ProtectionDomain domain = manager.device().allocateProtectionDomain();
    private final CompletionQueue completions = manager.device().createCompletionQueue(() -> {});
    private final Map<Long, Runnable> continuations = new HashMap<>();
    private long nextId;

    public FakeRdmaTarget() {
        manager.device().loop().add(_ -> completions.poll(this::onCompletion, WORK_CAPACITY));
        listen();
    }

    public Controller connect(HostOptions options) throws IOException {
        return initiator.connect(ENDPOINT, FakeSubsystem.NQN, options);
    }

    void listen() {
        manager.listen(ENDPOINT.port(), request -> {
            QueuePair queuePair =
                    domain.createQueuePair(QueuePairOptions.of(completions, WORK_CAPACITY, WORK_CAPACITY));
            int queueId = Fields.getU16(request.privateData(), RdmaPrivateData.REQUEST_QUEUE_ID);
            for (int i = 0; i <= FakeSubsystem.MAX_DEPTH; i++) {
                receive(queuePair, queueId, Arena.ofAuto().allocate(Sqe.BYTES + FakeSubsystem.IN_CAPSULE_BYTES));
            }
            DirectBuffer reply = RdmaPrivateData.reply(FakeSubsystem.MAX_DEPTH + 1);
            connections.add(request.accept(queuePair, reply, (closed, _) -> connections.remove(closed)));
        });
    }

    void disconnectAll() {
        List.copyOf(connections).forEach(Connection::disconnect);
        manager.device().loop().wakeup();
    }

    private ConnectionManager attach(String address) {
        Loop loop = time.newLoop();
        return new ConnectionManager(SoftDevice.open(loop, network.attach(loop, Gid.parse(address))));
    }

    private void receive(QueuePair queuePair, int queueId, MemorySegment capsule) {
        long id = then(() -> {
            FakeSubsystem.Exchange exchange = new FakeSubsystem.Exchange();
            exchange.queueId = queueId;
            Sqe sqe = exchange.sqe.copyFrom(new UnsafeBuffer(capsule.asByteBuffer()), 0);
            MemorySegment data = Arena.ofAuto().allocate(sqe.sglKeyedLength());
            if (sqe.sglType() == SglType.IN_CAPSULE) {
                data.copyFrom(capsule.asSlice(Sqe.BYTES, data.byteSize()));
            }
            receive(queuePair, queueId, capsule);
            if (sqe.sendsData() && sqe.sglType() != SglType.IN_CAPSULE && sqe.sglKeyedLength() > 0) {
                long fetched = then(() -> execute(queuePair, exchange, data));
                queuePair.postSend(over(new WorkRequest().read(fetched, sqe.sglAddress(), sqe.sglKey()), data));
            } else {
                execute(queuePair, exchange, data);
            }
        });
        queuePair.postReceive(over(new WorkRequest().receive(id), capsule));
    }

    private void execute(QueuePair queuePair, FakeSubsystem.Exchange exchange, MemorySegment data) {
        Sqe sqe = exchange.sqe;
        exchange.data = data.toArray(ValueLayout.JAVA_BYTE);
        subsystem.process(exchange);
        if (exchange.unanswered) {
            return;
        }
        if (sqe.returnsData() && exchange.data.length > 0) {
            WorkRequest write = new WorkRequest().write(-1, sqe.sglAddress(), sqe.sglKey());
            queuePair.postSend(over(write, offHeap(exchange.data)));
        }
        WorkRequest send = sqe.sglType() == SglType.KEYED_INVALIDATE
                ? new WorkRequest().sendAndInvalidate(-1, invalidatedKey.apply(sqe.sglKey()))
                : new WorkRequest().send(-1);
        queuePair.postSend(over(send, offHeap(exchange.response().buffer().byteArray())));
    }

    private static MemorySegment offHeap(byte[] bytes) {
        return Arena.ofAuto().allocateFrom(ValueLayout.JAVA_BYTE, bytes);
    }

    private WorkRequest over(WorkRequest request, MemorySegment memory) {
        return request.add(domain.register(memory, Access.LOCAL), 0, (int) memory.byteSize());
    }

    private long then(Runnable continuation) {
        continuations.put(nextId, continuation);
        return nextId++;
    }

    private void onCompletion(Completion completion) {
        Runnable continuation = continuations.remove(completion.id());
        if (continuation != null && completion.status() == Completion.Status.SUCCESS) {
            continuation.run();
        }
    }
}
