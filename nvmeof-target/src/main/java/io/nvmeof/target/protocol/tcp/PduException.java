package io.nvmeof.target.protocol.tcp;

/** A fatal error in what the peer sent, with what a termination PDU says about it. */
public final class PduException extends Exception {
    private static final long serialVersionUID = 1;

    private final int status;
    private final int information;

    /**
     * Describes the error.
     *
     * @param status a fatal error status of {@link TcpPdu}
     * @param information the offset of the field at fault, the digest that was wrong, or zero
     */
    public PduException(int status, int information, String message) {
        super(message);
        this.status = status;
        this.information = information;
    }

    public static PduException invalidField(int offset, String message) {
        return new PduException(TcpPdu.INVALID_HEADER_FIELD, offset, message);
    }

    public static PduException outOfSequence(String message) {
        return new PduException(TcpPdu.SEQUENCE_ERROR, 0, message);
    }

    public int status() {
        return status;
    }

    public int information() {
        return information;
    }
}
