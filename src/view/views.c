/* The table of views, which view.h lists. */
#include "content.h"

#define ROW(NAME, name) &name##_view,
static const View *const views[VIEW_KIND_COUNT] = {VIEWS(ROW)};

const View *view_of(ViewKind kind) {
    return views[kind];
}

bool view_suits(const View *view, ObjectKind kind) {
    return view->describes ||
           (kind == OBJECT_GROUP ? view->form != FORM_STORED : kind != OBJECT_DATATYPE);
}
