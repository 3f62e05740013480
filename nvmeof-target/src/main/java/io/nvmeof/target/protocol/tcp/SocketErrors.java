package io.nvmeof.target.protocol.tcp;

/** How both ends report a socket's failure. */
public final class SocketErrors {
    private SocketErrors() {}

    /** Keeps the system's words, without the name of the call that Netty puts before them. */
    public static String systemWords(String message) {
        return message.replaceFirst("^.*failed[^:]*: ", "");
    }
}
