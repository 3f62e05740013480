package io.nvmeof.target.protocol.tcp;

import io.netty.channel.unix.Errors;
import java.io.IOException;
import java.net.NoRouteToHostException;

/** Linux's error numbers, and what a socket's failure says. */
public final class Errno {
    public static final int EACCES = 13;
    public static final int ENFILE = 23;
    public static final int EMFILE = 24;
    public static final int EPIPE = 32;
    public static final int EADDRINUSE = 98;
    public static final int EADDRNOTAVAIL = 99;
    public static final int ENETUNREACH = 101;
    public static final int ECONNRESET = 104;
    public static final int ECONNREFUSED = 111;
    public static final int EHOSTUNREACH = 113;

    private Errno() {}

    /** Zero if the failure has none. */
    public static int of(IOException failure) {
        return switch (failure) {
            case Errors.NativeIoException system -> -system.expectedErr();
            case NoRouteToHostException _ -> EHOSTUNREACH;
            default -> 0;
        };
    }

    /** The cause and any cure, without the name of the call that Netty puts before the system's words. */
    public static String describe(IOException failure) {
        return switch (of(failure)) {
            case ENETUNREACH, EHOSTUNREACH -> "no route to that address";
            case ECONNREFUSED -> "connection refused; is a target listening there?";
            default -> String.valueOf(failure.getMessage()).replaceFirst("^.*failed[^:]*: ", "");
        };
    }
}
