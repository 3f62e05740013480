package io.nvmeof.rdma.engine;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.engine.work.Completions;
import io.nvmeof.rdma.engine.work.Domain;
import io.nvmeof.rdma.engine.work.Receives;
import io.nvmeof.rdma.engine.work.Work;
import io.nvmeof.rdma.engine.work.WorkPool;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.PeerPath;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.QueuePairOptions;
import io.nvmeof.rdma.verbs.ReceiveQueue;
import io.nvmeof.rdma.verbs.SelectiveRepeat;
import io.nvmeof.rdma.verbs.WorkRequest;
import io.nvmeof.rdma.wire.Opcode;
import org.jspecify.annotations.Nullable;

/** A reliable-connected queue pair: its states, and the routing of packets to its three roles. */
final class RcQueuePair implements QueuePair {
    /** What exists once the peer is known. */
    private record Roles(
            PeerPath path,
            Requester requester,
            EarlyResend earlyResend,
            Completer completer,
            Responder responder,
            Pacer pacer,
            Notifier notifier,
            @Nullable Resender resender,
            @Nullable AnnexReader annexReader) {}

    private final Engine engine;
    private final Domain domain;
    private final int number;
    private final SendQueue sends;
    private final Receives receives;
    private final boolean sharesReceives;
    private final Completions receiveCompletions;
    private final Scheduler.Ticket ticket;
    private State state = State.INIT;
    private @Nullable Roles roles;
    private @Nullable Observer observer;
    private boolean responderGoesFirst;
    private int largestPayloadCarried;
    private long bytesReceived;
    private long sendsReceived;

    RcQueuePair(Engine engine, Domain domain, int number, QueuePairOptions options) {
        this.engine = engine;
        this.domain = domain;
        this.number = number;
        WorkPool pool = engine.workPool();
        ReceiveQueue shared = options.sharedReceiveQueue();
        sharesReceives = shared != null;
        receives = shared == null ? new Receives(domain, pool, options.receiveCapacity()) : Receives.of(shared, domain);
        receiveCompletions = Completions.of(options.receiveCompletions(), pool);
        sends = new SendQueue(this, Completions.of(options.sendCompletions(), pool), options.sendCapacity());
        ticket = engine.scheduler().ticketFor(this);
    }

    @Override
    public int number() {
        return number;
    }

    @Override
    public State state() {
        return state;
    }

    @Override
    public void observe(Observer newObserver) {
        observer = newObserver;
    }

    @Override
    public void readyToReceive(PeerPath path) {
        move(State.INIT, State.READY_TO_RECEIVE);
        Pacer pacer = new Pacer(
                engine.options(),
                path.mtu().bytes(),
                engine.scheduler(),
                ticket,
                engine.loop().nowNs());
        SelectiveRepeat selective = engine.options().selectiveRepeat();
        Transmitter transmitter = new Transmitter(engine, number(), path, pacer);
        SendWindow window = new SendWindow(engine.joinPeer(path), transmitter.mtuBytes(), ticket, selective);
        RetransmitTimer timer = new RetransmitTimer(
                path.retry(),
                engine.options()
                        .minRetransmitTimeout()
                        .multipliedBy(engine.link().slowdown()),
                engine.scheduler().newAlarm(_ -> onDeadline()));
        EarlyResend earlyResend = new EarlyResend(
                engine.options().resendsEarlyAfterLoss() && selective == null,
                timer,
                engine.scheduler().newAlarm(_ -> onEarlyDeadline()));
        sends.startAt(path.sendPsn());
        Requester requester =
                new Requester(sends, transmitter, window, timer, earlyResend, path.initiatorDepth(), engine.scratch());
        Completer completer = new Completer(this, sends, transmitter, requester, timer, path.retry());
        Responder responder = new Responder(this, domain, receives, transmitter, path);
        Resender resender = selective == null
                ? null
                : new Resender(selective, sends, transmitter, requester, completer, engine.scheduler(), ticket);
        Receipts receipts = engine.receipts();
        AnnexReader annexReader =
                receipts == null ? null : new AnnexReader(this, transmitter, receipts, responder, resender);
        Notifier notifier = new Notifier(engine, transmitter, ticket);
        roles = new Roles(path, requester, earlyResend, completer, responder, pacer, notifier, resender, annexReader);
    }

    @Override
    public void readyToSend() {
        move(State.READY_TO_RECEIVE, State.READY_TO_SEND);
        ticket.markReady();
    }

    @Override
    public boolean postSend(WorkRequest request) {
        if (request.operation() == Operation.RECEIVE) {
            throw new IllegalArgumentException("a RECEIVE belongs on the receive queue");
        }
        if (sends.isFull()) {
            return false;
        }
        sends.add(engine.workPool().take(request, domain));
        if (state == State.READY_TO_SEND) {
            ticket.markReady();
        } else if (state == State.ERROR) {
            sends.flush();
        }
        return true;
    }

    @Override
    public boolean postReceive(WorkRequest request) {
        if (sharesReceives) {
            throw new IllegalStateException("this queue pair takes its receives from a shared receive queue");
        }
        boolean posted = receives.postReceive(request);
        if (state == State.ERROR) {
            flushReceives();
        }
        return posted;
    }

    @Override
    public int largestPayloadCarried() {
        return largestPayloadCarried;
    }

    @Override
    public long bytesReceived() {
        return bytesReceived;
    }

    @Override
    public long sendsReceived() {
        return sendsReceived;
    }

    @Override
    public void abort() {
        if (state == State.ERROR) {
            return;
        }
        state = State.ERROR;
        if (roles != null) {
            roles.requester().stop();
            roles.responder().stop();
            roles.pacer().stop();
            roles.notifier().stop();
            if (roles.resender() != null) {
                roles.resender().stop();
            }
            engine.leavePeer(roles.path());
        }
        sends.flush();
        flushReceives();
    }

    @Override
    public void close() {
        abort();
        engine.queuePairs().remove(this);
    }

    void fail(String cause) {
        if (state != State.ERROR) {
            abort();
            if (observer != null) {
                observer.onFailure(cause);
            }
        }
    }

    void onFrame(Opcode opcode, Frame frame, long nowNs) {
        Roles connected = roles;
        if (connected == null || state == State.ERROR) { // IBA 9.6
            engine.link().counters().increment(Counter.DROP_NO_QUEUE_PAIR);
            return;
        }
        // IBA C9-47.1.1
        if (!frame.isFrom(connected.path().remote())
                || !frame.isTo(connected.path().local())) {
            engine.link().counters().increment(Counter.DROP_WRONG_ADDRESS);
            return;
        }
        if (state == State.READY_TO_RECEIVE && observer != null) {
            observer.onPeerHeard();
            if (state == State.ERROR) {
                return;
            }
        }
        noteCarried(frame.payloadLength());
        if (TrafficClass.isMarked(frame.trafficClass()) && opcode != Opcode.CONGESTION_NOTIFICATION) {
            connected.notifier().onMark(nowNs);
        }
        if (connected.annexReader() != null && connected.annexReader().take(opcode, frame, nowNs)) {
            askForVisit(connected);
            return;
        }
        switch (opcode.family()) {
            case ACKNOWLEDGE -> connected.completer().onAcknowledge(frame, nowNs);
            case READ_RESPONSE -> connected.completer().onReadResponse(frame, nowNs);
            case NOTIFICATION -> {
                engine.link().counters().increment(Counter.CNPS_RECEIVED);
                connected.pacer().onNotification(nowNs);
            }
            default -> connected.responder().onRequest(opcode, frame);
        }
        askForVisit(connected);
    }

    private void onDeadline() {
        Roles connected = requireNonNull(roles);
        connected.completer().onDeadline();
        askForVisit(connected);
    }

    private void onEarlyDeadline() {
        Roles connected = requireNonNull(roles);
        connected.requester().onEarlyDeadline();
        askForVisit(connected);
    }

    /**
     * Requests usually go first, since a short ACK can end their GSO batch but cannot start one. When they use up the
     * visit, the responder goes first in the next.
     */
    int transmit(int limit, long nowNs) {
        Roles connected = requireNonNull(roles);
        Responder responder = connected.responder();
        int notifications = connected.notifier().transmit(nowNs);
        int sent = responderGoesFirst ? responder.transmit(limit, nowNs) : 0;
        sent += connected.resender() == null
                ? connected.requester().transmit(Stage.ALL, limit - sent, nowNs)
                : connected.resender().transmit(limit - sent, nowNs);
        if (!responderGoesFirst) {
            sent += responder.transmit(limit - sent, nowNs);
        }
        if (sent > 0) {
            responderGoesFirst = !responderGoesFirst && responder.hasOutput();
        }
        askForVisit(connected);
        return sent + notifications;
    }

    /** Sends only what belongs to an early stage. A call of {@link #transmit} must follow. */
    int transmitEarly(Stage stage, int limit, long nowNs) {
        Roles connected = requireNonNull(roles);
        int sent = stage == Stage.DATA ? connected.responder().transmitResponses(limit, nowNs) : 0;
        return sent + connected.requester().transmit(stage, limit - sent, nowNs);
    }

    void completeReceive(Work work, Completion.Status status) {
        receiveCompletions.complete(work, this, status);
    }

    /** The path has lost one of the peer's packets, and so may well lose this end's. */
    void noteGap() {
        requireNonNull(roles).earlyResend().onLoss();
    }

    void noteReceived(int payloadBytes, int sendsBegun) {
        bytesReceived += payloadBytes;
        sendsReceived += sendsBegun;
    }

    void noteCarried(int payloadBytes) {
        largestPayloadCarried = Math.max(largestPayloadCarried, payloadBytes);
    }

    private void askForVisit(Roles connected) {
        boolean wanted = connected.pacer().isHolding()
                ? connected.responder().isAcknowledgementNext()
                : connected.responder().hasOutput()
                        || connected.requester().mayTransmit()
                        || (connected.resender() != null && connected.resender().hasRepeat());
        if (wanted) {
            ticket.markReady();
        }
    }

    private void flushReceives() {
        if (sharesReceives) {
            return;
        }
        for (Work work = receives.take(); work != null; work = receives.take()) {
            completeReceive(work, Completion.Status.FLUSHED);
        }
    }

    private void move(State from, State to) {
        if (state != from) {
            throw new IllegalStateException("a queue pair cannot go from " + state + " to " + to);
        }
        state = to;
    }
}
