/* The stack machine of Python's pickle protocols 0 to 5. */
#include "unpickle.h"

#include "h5mount/limits.h"

#include <errno.h>
#include <string.h>

#define MALFORMED "it is cut short or malformed"
#define UTF8_MOST_BYTES 6
#define MOST_MEMO_GAP MIB
#define NOT_KEPT UINT32_MAX

/* The opcodes that are not printable characters. */
enum {
    PROTO = 0x80,
    NEWOBJ,
    TUPLE1 = 0x85,
    TUPLE2,
    TUPLE3,
    NEWTRUE,
    NEWFALSE,
    LONG1,
    LONG4,
    SHORT_BINUNICODE,
    BINUNICODE8,
    BINBYTES8,
    EMPTY_SET,
    ADDITEMS,
    FROZENSET,
    NEWOBJ_EX,
    STACK_GLOBAL,
    MEMOIZE,
    FRAME,
    BYTEARRAY8
};

static uint32_t refuse(Machine *machine) {
    machine->fault = machine->fault ? machine->fault : MALFORMED;
    return NODE_NONE;
}

/* NULL if the input has fewer bytes. */
static const uint8_t *take(Machine *machine, uint64_t length) {
    if (length > machine->input.left) {
        refuse(machine);
        return NULL;
    }
    machine->input.left -= length;
    machine->input.at += length;
    return machine->input.at - length;
}

static inline uint64_t take_number(Machine *machine, size_t size) {
    const uint8_t *bytes = take(machine, size);
    uint64_t number = 0;
    while (bytes && size-- > 0)
        number = number << 8 | bytes[size];
    return number;
}

static GString *take_line(Machine *machine) {
    const uint8_t *end = memchr(machine->input.at, '\n', machine->input.left);
    size_t length = end ? (size_t)(end - machine->input.at) : machine->input.left;
    const uint8_t *line = take(machine, length + 1);
    return g_string_new_len((const char *)line, line ? (ssize_t)length : 0);
}

static inline uint32_t take_text(Machine *machine, size_t length_size) {
    uint64_t length = take_number(machine, length_size);
    const uint8_t *bytes = take(machine, length);
    return bytes ? machine_add(machine, PICKLE_TEXT, bytes, length) : NODE_NONE;
}

static uint32_t take_integer(Machine *machine, uint64_t length, bool is_signed) {
    const uint8_t *bytes = take(machine, length);
    return bytes ? machine_add_integer(machine, bytes, length, is_signed) : NODE_NONE;
}

static uint32_t take_decimal(Machine *machine) {
    g_autoptr(GString) line = take_line(machine);
    if (strcmp(line->str, "00") == 0 || strcmp(line->str, "01") == 0)
        return machine_add(machine, line->str[1] == '1' ? PICKLE_TRUE : PICKLE_FALSE, NULL, 0);
    size_t length = line->len - g_str_has_suffix(line->str, "L");
    size_t sign = line->str[0] == '-';
    return length > sign && strspn(line->str + sign, "0123456789") == length - sign
               ? machine_add(machine, PICKLE_INTEGER, line->str, length)
               : refuse(machine);
}

static uint32_t take_float(Machine *machine, bool is_text) {
    g_autoptr(GString) line = is_text ? take_line(machine) : NULL;
    uint64_t bits = is_text ? 0 : __builtin_bswap64(take_number(machine, sizeof bits));
    char *end = NULL;
    if (is_text)
        memcpy(&bits, &(double){g_ascii_strtod(line->str, &end)}, sizeof bits);
    return is_text && (*end || line->len == 0)
               ? refuse(machine)
               : machine_add(machine, PICKLE_FLOAT, &bits, sizeof bits);
}

static gunichar hex_at(Machine *machine, const GString *line, size_t *at, unsigned digits) {
    gunichar code = 0;
    for (; digits > 0; digits--) {
        int digit = ++*at < line->len ? g_ascii_xdigit_value(line->str[*at]) : -1;
        code = digit < 0 ? refuse(machine) : code << 4 | (unsigned)digit;
    }
    return code;
}

/* Protocol 0 writes a string as Latin-1 with \u escapes, and Python 2's bytes as repr() does. */
static uint32_t take_escaped(Machine *machine, bool is_unicode) {
    g_autoptr(GString) line = take_line(machine);
    g_auto(Buffer) text = {0};
    if (!is_unicode &&
        (line->len < 2 || !strchr("'\"", line->str[0]) || line->str[0] != line->str[line->len - 1]))
        return refuse(machine);
    for (size_t at = !is_unicode; at < line->len - !is_unicode; at++) {
        gunichar code = (uint8_t)line->str[at];
        char next = line->str[at + 1];
        if (code == '\\' && is_unicode && (next == 'u' || next == 'U')) {
            at++;
            code = hex_at(machine, line, &at, next == 'u' ? 4 : 8);
        } else if (code == '\\' && !is_unicode) {
            at++;
            code = next == 'x'   ? hex_at(machine, line, &at, 2)
                   : next == 'n' ? '\n'
                   : next == 'r' ? '\r'
                   : next == 't' ? '\t'
                                 : (uint8_t)next;
        }
        if (is_unicode)
            text.length +=
                (size_t)g_unichar_to_utf8(code, (char *)buffer_reserve(&text, UTF8_MOST_BYTES));
        else
            buffer_put_char(&text, (char)code);
    }
    return machine_add(machine, PICKLE_TEXT, text.data, text.length);
}

static uint32_t add_global(Machine *machine, const char *module, const char *name) {
    g_autofree char *whole =
        g_strconcat(strcmp(module, "__builtin__") == 0 ? "builtins" : module, ".", name, NULL);
    return g_str_has_prefix(whole, "pandas.") && strcmp(name, "NA") == 0
               ? NODE_NONE
               : machine_add_text(machine, PICKLE_OBJECT, whole);
}

static uint32_t take_global(Machine *machine) {
    g_autoptr(GString) module = take_line(machine);
    g_autoptr(GString) name = take_line(machine);
    return add_global(machine, module->str, name->str);
}

static inline void grow(Machine *machine, Buffer *numbers, const uint32_t *items, size_t count) {
    machine->bytes_used += count * sizeof *items;
    if (machine->bytes_used > MAX_PICKLE_BYTES)
        machine->fault = "it is past the limit of 1 GiB";
    else
        buffer_put(numbers, items, count * sizeof *items);
}

/* The items stay readable until the next push. NULL if there are fewer. */
static const uint32_t *pop_items(Machine *machine, size_t count) {
    if (count > count_of(&machine->stack)) {
        refuse(machine);
        return NULL;
    }
    machine->stack.length -= count * sizeof(uint32_t);
    return numbers_of(&machine->stack) + count_of(&machine->stack);
}

static inline uint32_t top(Machine *machine) {
    uint32_t height = count_of(&machine->stack);
    return height > 0 ? numbers_of(&machine->stack)[height - 1] : refuse(machine);
}

static uint32_t pop(Machine *machine) {
    const uint32_t *item = pop_items(machine, 1);
    return item ? *item : NODE_NONE;
}

/* How many items lie above the last mark, which is removed. */
static size_t pop_mark(Machine *machine) {
    if (machine->marks.length == 0)
        return refuse(machine);
    machine->marks.length -= sizeof(uint32_t);
    uint32_t mark = numbers_of(&machine->marks)[count_of(&machine->marks)];
    uint32_t height = count_of(&machine->stack);
    return mark <= height ? height - mark : refuse(machine);
}

static uint32_t pop_container(Machine *machine, PickleKind kind, size_t count) {
    const uint32_t *items = pop_items(machine, count);
    return items ? machine_add_container(machine, kind, items, count) : NODE_NONE;
}

/* Items for an object, such as an OrderedDict, are dropped with the rest of its state. */
static void pop_into_top(Machine *machine, PickleKind kind, size_t count) {
    const uint32_t *items = pop_items(machine, count);
    PickleNode target = *machine_node(machine, top(machine));
    if (items && target.kind == kind)
        grow(machine, machine->containers->pdata[target.at], items, count);
    else if (target.kind != PICKLE_OBJECT)
        refuse(machine);
}

static uint32_t pop_call(Machine *machine) {
    uint32_t arguments = pop(machine);
    return machine_call(machine, pop(machine), arguments);
}

static uint32_t pop_global(Machine *machine) {
    g_autofree char *name = machine_text(machine, pop(machine));
    g_autofree char *module = machine_text(machine, pop(machine));
    return add_global(machine, module, name);
}

static uint64_t take_slot(Machine *machine, size_t size) {
    g_autoptr(GString) line = size == 0 ? take_line(machine) : NULL;
    return line ? g_ascii_strtoull(line->str, NULL, 10) : take_number(machine, size);
}

static inline void keep(Machine *machine, uint64_t slot) {
    if (slot > count_of(&machine->memo) + MOST_MEMO_GAP)
        refuse(machine);
    while (!machine->fault && count_of(&machine->memo) <= slot)
        grow(machine, &machine->memo, &(uint32_t){NOT_KEPT}, 1);
    if (!machine->fault)
        numbers_of(&machine->memo)[slot] = top(machine);
}

static inline uint32_t recall(Machine *machine, uint64_t slot) {
    uint32_t node = slot < count_of(&machine->memo) ? numbers_of(&machine->memo)[slot] : NOT_KEPT;
    return node == NOT_KEPT ? refuse(machine) : node;
}

/* For the opcodes that push one node. */
static uint32_t make_node(Machine *machine, uint8_t opcode) {
    switch (opcode) {
    case 'N':
        return NODE_NONE;
    case NEWTRUE:
    case NEWFALSE:
        return machine_add(machine, opcode == NEWTRUE ? PICKLE_TRUE : PICKLE_FALSE, NULL, 0);
    case 'I':
    case 'L':
        return take_decimal(machine);
    case 'K':
    case 'M':
        return take_integer(machine, opcode == 'K' ? 1 : 2, false);
    case 'J':
        return take_integer(machine, 4, true);
    case LONG1:
    case LONG4:
        return take_integer(machine, take_number(machine, opcode == LONG1 ? 1 : 4), true);
    case 'F':
    case 'G':
        return take_float(machine, opcode == 'F');
    case 'S':
    case 'V':
        return take_escaped(machine, opcode == 'V');
    case 'U':
    case 'C':
    case SHORT_BINUNICODE:
        return take_text(machine, 1);
    case 'T':
    case 'B':
    case 'X':
        return take_text(machine, 4);
    case BINUNICODE8:
    case BINBYTES8:
    case BYTEARRAY8:
        return take_text(machine, 8);
    case ']':
    case ')':
    case EMPTY_SET:
        return machine_add_container(machine, PICKLE_LIST, NULL, 0);
    case '}':
        return machine_add_container(machine, PICKLE_DICT, NULL, 0);
    case 'l':
    case 't':
    case FROZENSET:
        return pop_container(machine, PICKLE_LIST, pop_mark(machine));
    case 'd':
        return pop_container(machine, PICKLE_DICT, pop_mark(machine));
    case TUPLE1:
    case TUPLE2:
    case TUPLE3:
        return pop_container(machine, PICKLE_LIST, (size_t)opcode - TUPLE1 + 1);
    case '2':
        return top(machine);
    case 'g':
        return recall(machine, take_slot(machine, 0));
    case 'h':
    case 'j':
        return recall(machine, take_number(machine, opcode == 'h' ? 1 : 4));
    case 'c':
        return take_global(machine);
    case STACK_GLOBAL:
        return pop_global(machine);
    case NEWOBJ_EX:
        pop(machine);
        return pop_call(machine);
    case 'R':
    case NEWOBJ:
        return pop_call(machine);
    case 'i':
        pop_items(machine, pop_mark(machine));
        return take_global(machine);
    case 'o': {
        uint32_t call = pop_container(machine, PICKLE_LIST, pop_mark(machine));
        return machine_call(machine, machine_item(machine, call, 0), NODE_NONE);
    }
    default:
        return refuse(machine);
    }
}

static void step(Machine *machine, uint8_t opcode) {
    uint32_t node = NODE_NONE;
    switch (opcode) {
    case PROTO:
    case FRAME:
        take(machine, opcode == PROTO ? 1 : 8);
        break;
    case '(':
        grow(machine, &machine->marks, &(uint32_t){count_of(&machine->stack)}, 1);
        break;
    case '0':
    case '1':
        pop_items(machine, opcode == '0' ? 1 : pop_mark(machine));
        break;
    case 'a':
    case 'e':
    case ADDITEMS:
        pop_into_top(machine, PICKLE_LIST, opcode == 'a' ? 1 : pop_mark(machine));
        break;
    case 's':
    case 'u':
        pop_into_top(machine, PICKLE_DICT, opcode == 's' ? 2 : pop_mark(machine));
        break;
    case 'p':
        keep(machine, take_slot(machine, 0));
        break;
    case 'q':
    case 'r':
        keep(machine, take_slot(machine, opcode == 'q' ? 1 : 4));
        break;
    case MEMOIZE:
        keep(machine, count_of(&machine->memo));
        break;
    case 'b':
        node = pop(machine);
        machine_build(machine, top(machine), node);
        break;
    default:
        node = make_node(machine, opcode);
        grow(machine, &machine->stack, &node, 1);
    }
}

/* The items of each container move into the pool, which becomes the start of the result. */
static void finish(Machine *machine, uint32_t root, Buffer *out) {
    for (uint32_t number = 0; number < machine->nodes.length / sizeof(PickleNode); number++) {
        PickleNode *node = machine_node(machine, number);
        if (node->kind < PICKLE_LIST)
            continue;
        const Buffer *items = machine->containers->pdata[node->at];
        *node = (PickleNode){node->kind, count_of(items), (uint32_t)machine->pool.length};
        buffer_put(&machine->pool, items->data, items->length);
    }
    buffer_clear(out);
    uint64_t pool_length = machine->pool.length;
    *out = machine->pool;
    machine->pool = (Buffer){0};
    buffer_reserve(out, machine->nodes.length + 2 * sizeof(uint64_t));
    buffer_put(out, machine->nodes.data, machine->nodes.length);
    wire_put_number(out, pool_length);
    wire_put_number(out, root);
}

static void container_free(void *container) {
    buffer_clear(container);
    g_free(container);
}

bool unpickle_bytes(const uint8_t *bytes, size_t length, Buffer *out, Error *error) {
    g_autoptr(GPtrArray) containers = g_ptr_array_new_with_free_func(container_free);
    g_autoptr(GHashTable) arguments = g_hash_table_new(NULL, NULL);
    Machine machine = {
        .input = {bytes, length, false}, .containers = containers, .arguments = arguments};
    buffer_reserve(&machine.stack, 1);
    buffer_reserve(&machine.pool, 1);
    machine_add(&machine, PICKLE_NONE, NULL, 0);
    for (uint8_t opcode = 0; (opcode = (uint8_t)take_number(&machine, 1)) != '.' && !machine.fault;)
        step(&machine, opcode);
    uint32_t root = pop(&machine);
    if (!machine.fault)
        finish(&machine, root, out);
    buffer_clear(&machine.stack);
    buffer_clear(&machine.marks);
    buffer_clear(&machine.memo);
    buffer_clear(&machine.nodes);
    buffer_clear(&machine.pool);
    return !machine.fault || fail(error, EIO, "cannot read a pickle: %s", machine.fault);
}
