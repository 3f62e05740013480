package io.nvmeof.target.lab.peer;

import io.nvmeof.rdma.Gid;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** The connection on which perftest's ends take turns to tell each other things. Callbacks run as steps of the session. */
interface Control {
    /** The address at which the peer reaches this end. */
    Gid local();

    Gid remote();

    /** Whether this is a TCP connection, on which keys travel as text. */
    boolean isText();

    void send(ByteBuffer message);

    /** One call at a time. A message of another length fails the test. */
    void receive(int bytes, Consumer<ByteBuffer> then);

    /** Says what to do once the peer has closed the connection, in place of failing the test. */
    void onPeerLeft(Runnable handler);
}
