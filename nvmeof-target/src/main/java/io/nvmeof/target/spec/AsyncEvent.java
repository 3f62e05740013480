package io.nvmeof.target.spec;

/** What an Asynchronous Event Request returns, and the bits that enable events in OAES and in the feature. */
public final class AsyncEvent {
    public static final int TYPE_ERROR = 0;
    public static final int TYPE_SMART = 1;
    public static final int TYPE_NOTICE = 2;

    public static final int TEMPERATURE_THRESHOLD = result(TYPE_SMART, 0x01, LogPage.SMART);
    public static final int NAMESPACES_CHANGED = result(TYPE_NOTICE, 0x00, LogPage.CHANGED_NAMESPACES);
    public static final int DISCOVERY_CHANGED = result(TYPE_NOTICE, 0xF0, LogPage.DISCOVERY);

    /** One bit for each critical warning of the SMART log. */
    public static final int ENABLE_SMART_MASK = 0xFF;

    public static final int ENABLE_NAMESPACES_CHANGED = 1 << 8;
    public static final int ENABLE_DISCOVERY_CHANGED = 1 << 31;

    private AsyncEvent() {}

    /** The log page whose reading lets the controller report this kind of event again. */
    public static int logPage(int result) {
        return result >>> Short.SIZE & 0xFF;
    }

    private static int result(int type, int information, int logPage) {
        return type | information << Byte.SIZE | logPage << Short.SIZE;
    }
}
