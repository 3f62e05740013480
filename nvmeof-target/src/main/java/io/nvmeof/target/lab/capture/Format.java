package io.nvmeof.target.lab.capture;

import java.io.IOException;
import org.agrona.MutableDirectBuffer;

/** Turns what reactors have put into a {@link Spool} into the records of one file, on the spool's thread. */
interface Format {
    void begin() throws IOException;

    /**
     * Takes an entry, which lies off the heap and is valid during this call.
     *
     * @param lostBefore how many entries are missing just before this one
     */
    void write(MutableDirectBuffer entry, long lostBefore) throws IOException;

    /** No entry is waiting. */
    default void onIdle(long epochNs) throws IOException {}

    void end(long epochNs, long lost, boolean limitReached) throws IOException;
}
