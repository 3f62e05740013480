package io.nvmeof.target.lab.peer;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.cm.CloseReason;
import io.nvmeof.rdma.cm.Connection;
import io.nvmeof.rdma.cm.ConnectionHandler;
import io.nvmeof.rdma.cm.ConnectionRequest;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.CompletionQueue;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.PeerPath;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.QueuePairOptions;
import io.nvmeof.rdma.verbs.WorkRequest;
import java.util.function.Consumer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A queue pair of a session, which is connected by the manager or by hand. By default its closing fails the test. */
final class End implements ConnectionHandler {
    private static final int COMPLETIONS_PER_POLL = 64;

    private final Session session;
    private final CompletionQueue completions;
    private final QueuePair queuePair;
    private final CompletionQueue.Handler dispatcher = this::dispatch;
    private final Runnable poller;
    private Consumer<Completion> onSuccess = _ -> {};
    private Consumer<CloseReason> onClose = this::failTest;
    private Runnable onReady = () -> {};
    private @Nullable Connection connection;
    private boolean wasUnanswered;

    End(Session session, int capacity) {
        this.session = session;
        Runnable poll = this::poll;
        poller = () -> session.run(poll);
        completions = session.manager()
                .device()
                .createCompletionQueue(() -> session.loop().execute(poller));
        queuePair = session.domain().createQueuePair(QueuePairOptions.of(completions, capacity, capacity));
        session.onEnd(this::close);
    }

    int number() {
        return queuePair.number();
    }

    /** Hears of work that succeeded. Work that fails closes this end. */
    void onCompletion(Consumer<Completion> handler) {
        onSuccess = handler;
    }

    void onClose(Consumer<CloseReason> handler) {
        onClose = handler;
    }

    void connect(Gid server, Runnable then) {
        onReady = then;
        PeerOptions options = session.options();
        connection = session.manager().connect(server, options.port(), queuePair, options.connectOptions(), this);
    }

    void accept(ConnectionRequest request) {
        connection = request.accept(queuePair, new UnsafeBuffer(new byte[0]), this);
    }

    /** Connects without the manager. */
    void join(PeerPath path) {
        queuePair.observe(new QueuePair.Observer() {
            @Override
            public void onPeerHeard() {}

            @Override
            public void onFailure(String cause) {
                CloseReason reason = new CloseReason(CloseReason.Kind.FAILED, cause, new UnsafeBuffer(new byte[0]));
                session.loop().execute(() -> reportClosed(reason));
            }
        });
        queuePair.readyToReceive(path);
        queuePair.readyToSend();
    }

    void post(WorkRequest request) {
        boolean taken =
                request.operation() == Operation.RECEIVE ? queuePair.postReceive(request) : queuePair.postSend(request);
        if (!taken) {
            throw Session.failure(session.peer() + " does not wait for its turn");
        }
    }

    void failTest(CloseReason reason) {
        Tool tool = session.options().tool();
        throw Session.failure(
                switch (reason.kind()) {
                    case REJECTED, UNREACHABLE ->
                        "cannot connect to port " + session.options().port() + " (" + reason.message() + "); start "
                                + tool + " there first" + (tool == Tool.RPING ? "" : ", with -R");
                    case FAILED ->
                        wasUnanswered
                                ? reason.message()
                                : reason.message() + "; run " + tool + " on both ends, with the same size";
                    case LOCAL, REMOTE -> session.peer() + " left before the test had ended";
                });
    }

    void close() {
        if (connection != null) {
            connection.disconnect();
        }
        queuePair.close();
    }

    @Override
    public void onEstablished(Connection established) {
        session.run(onReady);
    }

    @Override
    public void onClosed(Connection closed, CloseReason reason) {
        reportClosed(reason);
    }

    private void reportClosed(CloseReason reason) {
        session.run(poller);
        session.run(() -> onClose.accept(reason));
    }

    private void poll() {
        while (!completions.isEmpty()) {
            completions.poll(dispatcher, COMPLETIONS_PER_POLL);
        }
    }

    private void dispatch(Completion completion) {
        if (completion.status() == Completion.Status.SUCCESS) {
            onSuccess.accept(completion);
        } else {
            wasUnanswered |= completion.status() == Completion.Status.RETRY_EXCEEDED;
        }
    }
}
