// Recast baking a level as one tile, with RecastDemo's other defaults, and Detour finding paths on it. y is up.
#include <DetourNavMeshBuilder.h>
#include <DetourNavMeshQuery.h>
#include <Recast.h>

#include <cmath>
#include <memory>
#include <vector>

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

static std::unique_ptr<dtNavMesh> mesh;
static dtNavMeshQuery query;

// Returns the number of polygons, or 0 if it failed.
extern "C" int bake(const float* vertices, int vertexCount, const int* triangles, int triangleCount, float radius,
                    float height, float climb, float slope, float cell, float cellHeight) {
    const int headroom = std::ceil(height / cellHeight), step = std::floor(climb / cellHeight);
    float least[3], most[3];
    int columns, rows;
    rcCalcBounds(vertices, vertexCount, least, most);
    rcCalcGridSize(least, most, cell, &columns, &rows);
    rcContext context(false);
    Owned<rcHeightfield> solid(rcAllocHeightfield(), rcFreeHeightField);
    Owned<rcCompactHeightfield> open(rcAllocCompactHeightfield(), rcFreeCompactHeightfield);
    Owned<rcContourSet> contours(rcAllocContourSet(), rcFreeContourSet);
    Owned<rcPolyMesh> polygons(rcAllocPolyMesh(), rcFreePolyMesh);
    Owned<rcPolyMeshDetail> detail(rcAllocPolyMeshDetail(), rcFreePolyMeshDetail);
    std::vector<unsigned char> areas(triangleCount);
    rcMarkWalkableTriangles(&context, slope, vertices, vertexCount, triangles, triangleCount, areas.data());
    if (!rcCreateHeightfield(&context, *solid, columns, rows, least, most, cell, cellHeight) ||
        !rcRasterizeTriangles(&context, vertices, vertexCount, triangles, areas.data(), triangleCount, *solid, step))
        return 0;
    rcFilterLowHangingWalkableObstacles(&context, step, *solid);
    rcFilterLedgeSpans(&context, headroom, step, *solid);
    rcFilterWalkableLowHeightSpans(&context, headroom, *solid);
    if (!rcBuildCompactHeightfield(&context, headroom, step, *solid, *open) ||
        !rcErodeWalkableArea(&context, std::ceil(radius / cell), *open) || !rcBuildDistanceField(&context, *open) ||
        !rcBuildRegions(&context, *open, 0, 64, 400) || !rcBuildContours(&context, *open, 1.3f, 12 / cell, *contours) ||
        !rcBuildPolyMesh(&context, *contours, DT_VERTS_PER_POLYGON, *polygons) ||
        !rcBuildPolyMeshDetail(&context, *polygons, *open, 6 * cell, cellHeight, *detail))
        return 0;

    const std::vector<unsigned short> flags(polygons->npolys, 1);
    dtNavMeshCreateParams tile{};
    tile.verts = polygons->verts, tile.vertCount = polygons->nverts, tile.nvp = polygons->nvp;
    tile.polys = polygons->polys, tile.polyCount = polygons->npolys;
    tile.polyFlags = flags.data(), tile.polyAreas = polygons->areas;
    tile.detailMeshes = detail->meshes, tile.detailVerts = detail->verts, tile.detailVertsCount = detail->nverts;
    tile.detailTris = detail->tris, tile.detailTriCount = detail->ntris;
    rcVcopy(tile.bmin, polygons->bmin), rcVcopy(tile.bmax, polygons->bmax);
    tile.cs = cell, tile.ch = cellHeight, tile.buildBvTree = true;
    tile.walkableHeight = height, tile.walkableRadius = radius, tile.walkableClimb = climb;
    unsigned char* data = nullptr;
    int size = 0;
    mesh = std::make_unique<dtNavMesh>();
    const bool made = dtCreateNavMeshData(&tile, &data, &size) &&
                      dtStatusSucceed(mesh->init(data, size, DT_TILE_FREE_DATA)) &&
                      dtStatusSucceed(query.init(mesh.get(), 2048));
    return made ? polygons->npolys : 0;
}

// Fills `points` with random points of the mesh, the same ones in every run.
extern "C" void scatter(int count, float* points) {
    static unsigned state;
    state = 1;
    const dtQueryFilter filter;
    dtPolyRef polygon;
    const auto random = [] { return ((state = state * 1664525u + 1013904223u) >> 8) / 16777216.0f; };
    for (int k = 0; k < count; ++k) query.findRandomPoint(&filter, random, &polygon, points + 3 * k);
}

// Each path's length over the ground, or infinity if it does not reach its goal.
extern "C" void find_paths(int count, const float* starts, const float* goals, double* lengths) {
    const int most = 256;
    const float reach[] = {2, 4, 2};
    const dtQueryFilter filter;
    for (int k = 0; k < count; ++k) {
        dtPolyRef first = 0, last = 0, corridor[most];
        float start[3], goal[3], corners[3 * most];
        int polygons = 0, cornerCount = 0;
        query.findNearestPoly(starts + 3 * k, reach, &filter, &first, start);
        query.findNearestPoly(goals + 3 * k, reach, &filter, &last, goal);
        query.findPath(first, last, start, goal, &filter, corridor, &polygons, most);
        lengths[k] = INFINITY;
        if (!polygons || corridor[polygons - 1] != last) continue;
        query.findStraightPath(start, goal, corridor, polygons, corners, nullptr, nullptr, &cornerCount, most);
        lengths[k] = 0;
        for (const float* at = corners; at < corners + 3 * (cornerCount - 1); at += 3)
            lengths[k] += std::hypot(at[3] - at[0], at[5] - at[2]);
    }
}
