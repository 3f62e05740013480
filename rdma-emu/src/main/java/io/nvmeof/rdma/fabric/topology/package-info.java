/** What a fabric is made of: its nodes, their settings, its routes, and what is wrong with them. Internal. */
@NullMarked
package io.nvmeof.rdma.fabric.topology;

import org.jspecify.annotations.NullMarked;
